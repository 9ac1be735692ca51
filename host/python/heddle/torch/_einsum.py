"""The operator heddle::einsum. An operand's gradient is another contraction."""

import string
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _core
from ._operator import autocast, register, route


def kernel(expression: str, operands: Sequence[Tensor]) -> Tensor:
    return _core.einsum(expression, *operands)


def fake(expression: str, operands: Sequence[Tensor]) -> Tensor:
    return operands[0].new_empty(torch.einsum(expression, *operands).shape)


def spell_out(expression: str, operands: Sequence[Tensor]) -> tuple[list[str], str]:
    """The labels of each operand and of the result, with letters for the ellipsis."""
    left, arrow, result = "".join(expression.split()).partition("->")
    if not arrow:
        result = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    terms = left.split(",")
    hidden = [
        x.dim() - len(term.replace("...", "")) for term, x in zip(terms, operands, strict=True)
    ]
    spare = "".join(c for c in string.ascii_letters if c not in left)[: max(hidden)]
    terms = [t.replace("...", spare[len(spare) - n :]) for t, n in zip(terms, hidden, strict=True)]
    return terms, result.replace("...", spare)


def gradient(x: Tensor, labels: str, others: Sequence[Tensor], their_labels: list[str]) -> Tensor:
    extents = dict(zip(labels, x.shape, strict=True))
    # The product sums over what x broadcasts, and knows nothing of what x sums alone.
    kept = "".join(c for c in extents if extents[c] != 1 and c in "".join(their_labels))
    product = call(f"{','.join(their_labels)}->{kept}", others)
    product = product[tuple(slice(None) if c in kept else None for c in extents)]
    if len(extents) == len(labels):
        return product.expand(x.shape)
    whole = x.new_zeros(x.shape)
    torch.einsum(f"{labels}->{''.join(extents)}", whole).copy_(product)  # a view of the diagonal
    return whole


def save(ctx: Any, inputs: tuple[str, Sequence[Tensor]], output: Tensor) -> None:
    ctx.expression = inputs[0]
    ctx.save_for_backward(*inputs[1])


def backward(ctx: Any, dy: Tensor) -> tuple[None, list[Tensor | None]]:
    operands = ctx.saved_tensors
    terms, result = spell_out(ctx.expression, operands)
    found: list[Tensor | None] = [None] * len(operands)
    for i, needed in enumerate(ctx.needs_input_grad[1]):
        if needed:
            others = [dy, *operands[:i], *operands[i + 1 :]]
            found[i] = gradient(
                operands[i], terms[i], others, [result, *terms[:i], *terms[i + 1 :]]
            )
    return None, found


SCHEMA = "(str expression, Tensor[] operands) -> Tensor"
operator = register("einsum", SCHEMA, kernel, fake, save, backward)


def call(expression: str, operands: Sequence[Tensor]) -> Tensor:
    return route(operands, operator, operator, kernel)(expression, list(operands))


def einsum(expression: str, *operands: Any) -> Tensor:
    """torch.einsum, of the operands or of one list of them."""
    if len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    if not operands:
        raise _core.Error("einsum needs an operand")
    return call(expression, autocast(*operands) if len(operands) > 1 else operands)
