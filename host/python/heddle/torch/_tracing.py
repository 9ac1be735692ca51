"""The graph of one module's forward, wherever torch.fx can be trusted to find it."""

import copy
import dis
import inspect
import io
import operator
import pickle
import traceback
from functools import cache, partialmethod
from types import CodeType
from typing import Any

from torch import Tensor, fx, nn

# Code that uses one of these may act otherwise on a tensor than on a tracer's stand-in for it.
UNSEEN_BY_TRACING = {
    *("isinstance", "is_tensor", "hasattr", "type", "dtype", "random", "append", "OrderedDict"),
    *("autocast", "is_autocast_enabled", "no_grad", "enable_grad", "is_grad_enabled"),
}
# Python's instructions for `try` and `with`, and for stores that may land outside the module.
UNSEEN_INSTRUCTIONS = {
    *("PUSH_EXC_INFO", "SETUP_FINALLY", "SETUP_WITH"),
    *("STORE_ATTR", "STORE_GLOBAL", "STORE_SUBSCR"),
}


@cache
def escapes_tracing(code: CodeType) -> bool:
    instructions = {each.opname for each in dis.get_instructions(code)}
    return bool(UNSEEN_BY_TRACING.intersection(code.co_names) or UNSEEN_INSTRUCTIONS & instructions)


def has_hooks(module: nn.Module) -> bool:
    """A forward of the instance's own counts, as that is how some libraries hook."""
    return bool(module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module))


class Proxy(fx.Proxy):
    """torch.fx takes `x += y` for `x = x + y`, which other names of x would not see."""

    def in_place(self, function: Any, other: Any) -> Any:
        return self.tracer.create_proxy("call_function", function, (self, other), {})


for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"):
    setattr(Proxy, f"__i{name}__", partialmethod(Proxy.in_place, getattr(operator, f"i{name}")))


class Tracer(fx.Tracer):
    """Calls of children are the graph's nodes, but a Sequential is opened."""

    proxy_buffer_attributes = True

    def is_leaf_module(self, module: nn.Module, _: str) -> bool:
        return type(module) is not nn.Sequential or has_hooks(module)

    def proxy(self, node: fx.Node) -> Proxy:
        for frame, _ in traceback.walk_stack(inspect.currentframe()):
            if frame.f_code is graph_of.__code__:
                break
            ours = frame.f_globals.get("__name__", "").startswith(("torch.", "heddle."))
            if not ours and escapes_tracing(frame.f_code):
                raise fx.proxy.TraceError(f"{frame.f_code.co_name} may depend on being traced")
        return Proxy(node, self)


class StatePickler(pickle.Pickler):
    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, Tensor) and not value.is_inference():
            return f"{id(value)} {value._version}"
        opaque = isinstance(value, Tensor | fx.Proxy | type) or inspect.isroutine(value)
        return str(id(value)) if opaque else None


def state_of(module: nn.Module) -> bytes:
    """Differs after a change to anything that the module holds, at any depth."""
    state = io.BytesIO()
    StatePickler(state).dump(module)
    return state.getvalue()


def graph_of(module: nn.Module) -> fx.Graph | None:
    """None if forward has optional arguments, branches on its inputs or keeps any state."""
    parameters = inspect.signature(module.forward).parameters.values()
    if any(p.default is not p.empty or p.kind > p.POSITIONAL_OR_KEYWORD for p in parameters):
        return None
    try:
        # Tracing runs forward, so what that changes must be thrown away.
        trial = copy.deepcopy(module, {id(p): p for p in module.parameters()})
        before = state_of(trial)
        graph = Tracer().trace(trial)
        return graph if state_of(trial) == before else None
    except Exception:  # a stand-in can make the user's code raise anything
        return None
