"""For inference: moves what follows a layer into its kernel."""

import copy
import functools
import operator
import types
from typing import Any

import torch
from torch import Tensor, fx, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from .._core import Error
from ._layers import Conv1d, Conv2d, Conv3d, Layer, Model, convert
from ._operator import autocast
from ._tracing import graph_of, has_hooks

NORMS = {Conv1d: nn.BatchNorm1d, Conv2d: nn.BatchNorm2d, Conv3d: nn.BatchNorm3d}
ADDITIONS = (operator.add, operator.iadd, torch.add)
# By a module's class, a function, a method's name, or the name of a class of transformers.
ACTIVATIONS = {
    **dict.fromkeys((nn.ReLU, functional.relu, torch.relu, "relu", "relu_"), "relu"),
    **dict.fromkeys((nn.ReLU6, functional.relu6), "relu6"),
    **dict.fromkeys((nn.SiLU, functional.silu, "SiLUActivation"), "silu"),
    **dict.fromkeys((nn.GELU, functional.gelu, "GELUActivation"), "gelu"),
    **dict.fromkeys(("NewGELUActivation", "GELUTanh"), "gelu_tanh"),
}


def as_a_layers_result(term: Any) -> Any:
    """Under autocast, `result += term` keeps the result's type."""
    return autocast(term)[0] if isinstance(term, Tensor) and term.dim() > 0 else term


class Rewriter:
    """A step joins a layer only if it comes next and alone uses the layer's result. So nothing is
    reordered, and no value that anything else sees is lost."""

    def __init__(self, module: nn.Module, graph: fx.Graph) -> None:
        self.module, self.graph = module, graph
        self.fused: set[fx.Node] = set()

    def child(self, node: fx.Node | None) -> Any:
        """The module that the node calls on one argument, unless it has hooks."""
        if node is None or node.op != "call_module" or len(node.args) != 1 or node.kwargs:
            return None
        child = self.module.get_submodule(node.target)
        return None if has_hooks(child) else child

    def follower(self, node: fx.Node) -> fx.Node | None:
        return node.next if list(node.users) == [node.next] else None

    def activation(self, node: fx.Node | None) -> str | None:
        if node is None:
            return None
        if (child := self.child(node)) is not None:
            kind = type(child)
            key = kind.__name__ if kind.__module__ == "transformers.activations" else kind
            settings = vars(child)
        elif node.op in ("call_function", "call_method"):
            key, settings = node.target, node.kwargs
        else:
            return None
        name = ACTIVATIONS.get(key)
        return "gelu_tanh" if name == "gelu" and settings.get("approximate") == "tanh" else name

    def residual(self, node: fx.Node) -> Any:
        add = self.follower(node)
        if add is None or add.target not in ADDITIONS or add.kwargs or len(add.args) != 2:
            return None
        left, right = add.args
        if left is node:
            return None if right is node else right
        # `left += ...` may leave `left` as it was only if nothing else can see it.
        unseen = left in self.fused and len(left.users) == 1
        return left if add.target is not operator.iadd or unseen else None

    def folded(self, layer: Any, call: Any) -> str | None:
        """The path of a new layer that is both this one and the norm that is called. It goes under
        the norm: a Sequential, or any loop over children, would run it beside them."""
        norm = self.child(call)
        if type(norm) is not NORMS.get(type(layer)) or norm.running_mean is None:
            return None
        both = fuse_conv_bn_eval(copy.deepcopy(layer).double(), copy.deepcopy(norm).double())
        name = f"heddle_folded_{len(list(norm.children()))}"
        norm.add_module(name, both.to(layer.weight.dtype).requires_grad_(False))
        return f"{call.target}.{name}"

    def absorb(self, node: fx.Node) -> None:
        follower = node.next
        follower.replace_all_uses_with(node)
        self.graph.erase_node(follower)

    def fuse_layer(self, node: fx.Node, layer: Any) -> None:
        while type(self.child(self.follower(node))) in (nn.Dropout, nn.Identity):
            self.absorb(node)
        if folded := self.folded(layer, self.follower(node)):
            self.absorb(node)
        if (residual := self.residual(node)) is not None:
            if node.next.target is operator.iadd and residual not in self.fused:
                with self.graph.inserting_before(node):
                    residual = self.graph.call_function(as_a_layers_result, (residual,))
            self.absorb(node)
        if activation := self.activation(self.follower(node)):
            self.absorb(node)
        if folded or activation or residual is not None:
            with self.graph.inserting_before(node):
                target = self.graph.get_attr(folded or node.target)
            node.op, node.target = "call_method", "fused"
            node.args = (target, node.args[0], residual, activation)
            self.fused.add(node)

    def rewrite(self) -> bool:
        for node in self.graph.nodes:
            if isinstance(layer := self.child(node), Layer):
                self.fuse_layer(node, layer)
        return bool(self.fused)


def install(module: nn.Module, graph: fx.Graph) -> None:
    original, traced = type(module).forward, type(fx.GraphModule(module, graph)).forward

    @functools.wraps(original)
    def forward(self: nn.Module, *inputs: Any, **named: Any) -> Any:
        if self.training:
            raise Error("a fused model is for inference: train the model that it was made from")
        as_traced = not named and all(isinstance(x, Tensor) for x in inputs)
        return traced(self, *inputs) if as_traced else original(self, *inputs, **named)

    module.forward = types.MethodType(forward, module)


def fuse_within(module: nn.Module) -> None:
    if not any(isinstance(each, Layer) for each in module.modules() if each is not module):
        return
    rest = list(module.children())
    graph = None if "forward" in vars(module) else graph_of(module)
    if graph is not None and Rewriter(module, graph).rewrite():
        install(module, graph)
        rest = [module.get_submodule(node.target) for node in graph.find_nodes(op="call_module")]
    for child in rest:
        fuse_within(child)


def fuse(model: Model) -> Model:
    """A converted copy for inference, whose layers take in the batch norm, the residual sum and the
    activation that follow them. It shares the model's weights, but for those with a folded norm.
    """
    shared = {
        id(p): nn.Parameter(p.detach(), requires_grad=False) if type(p) is nn.Parameter else p
        for p in model.parameters()
    }
    fused = convert(copy.deepcopy(model, shared))
    fuse_within(fused.eval())
    return fused
