"""The graph of one module's forward, wherever torch.fx can be trusted to find it."""

import inspect
import operator
import traceback
from functools import partialmethod
from typing import Any

from torch import fx, nn

# Code that uses one of these may act otherwise on a tensor than on a tracer's stand-in for it.
UNSEEN_BY_TRACING = {
    *("isinstance", "is_tensor", "hasattr", "type", "random", "append"),
    *("autocast", "is_autocast_enabled", "no_grad", "enable_grad", "is_grad_enabled"),
}


def has_hooks(module: nn.Module) -> bool:
    """A forward of the instance's own counts, as that is how some libraries hook."""
    return bool(module._forward_hooks or module._forward_pre_hooks or "forward" in vars(module))


class Proxy(fx.Proxy):
    """torch.fx takes `x += y` for `x = x + y`, which other names of x would not see."""

    def in_place(self, function: Any, other: Any) -> Any:
        return self.tracer.create_proxy("call_function", function, (self, other), {})

    __iadd__ = partialmethod(in_place, operator.iadd)
    __isub__ = partialmethod(in_place, operator.isub)
    __imul__ = partialmethod(in_place, operator.imul)
    __itruediv__ = partialmethod(in_place, operator.itruediv)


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
            if not ours and UNSEEN_BY_TRACING.intersection(frame.f_code.co_names):
                raise fx.proxy.TraceError(f"{frame.f_code.co_name} may depend on being traced")
        return Proxy(node, self)


def graph_of(module: nn.Module) -> fx.Graph | None:
    """None if forward has optional arguments, branches on its inputs or sets attributes."""
    parameters = inspect.signature(module.forward).parameters.values()
    if any(p.default is not p.empty or p.kind > p.POSITIONAL_OR_KEYWORD for p in parameters):
        return None
    before = dict(vars(module))
    try:
        graph = Tracer().trace(module)
    except Exception:  # a stand-in can make the user's code raise anything
        graph = None
    after = dict(vars(module))
    vars(module).clear()
    vars(module).update(before)
    same = after.keys() == before.keys() and all(after[key] is before[key] for key in before)
    return graph if same else None
