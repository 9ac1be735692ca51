"""GPT-2 and ResNet-50 with seeded weights, and batches for them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torchvision
import transformers


class Workload(NamedTuple):
    model: Any
    inputs: Any
    labels: Any
    logits: Callable[[Any, Any], Any]  # of a model and its inputs


def gpt2(batch: int, length: int, device: Any) -> Workload:
    config = transformers.GPT2Config(resid_pdrop=0.0, embd_pdrop=0.0, attn_pdrop=0.0)
    with device:
        model = transformers.GPT2LMHeadModel(config)
        tokens, labels = torch.randint(config.vocab_size, (2, batch, length))
    for name, parameter in model.named_parameters():
        if name.endswith("bias"):  # zeros would hide a bias that is left out
            torch.nn.init.normal_(parameter, std=0.02)
    return Workload(model, tokens, labels, lambda model, tokens: model(tokens).logits)


def resnet50(batch: int, side: int, device: Any) -> Workload:
    """Its norms are as training leaves them: fitted to the data, and small at a branch's end. As
    it is initialised, the net would overflow float16 and magnify each rounding."""
    with device:
        model = torchvision.models.resnet50()
        images, labels = torch.randn(batch, 3, side, side), torch.randint(1000, (batch,))
        for name, norm in model.named_modules():
            if isinstance(norm, torch.nn.BatchNorm2d):
                norm.momentum = 1.0
                torch.nn.init.normal_(norm.weight, 0.1 if name.endswith("bn3") else 1.0, 0.02)
                torch.nn.init.normal_(norm.bias, std=0.1)
        with torch.no_grad():
            model(torch.randn(8, 3, side, side))
    return Workload(model, images, labels, lambda model, images: model(images))


# The batch, and the tokens of a sequence or the side of an image.
MODELS = {
    "gpt2": (gpt2, {"small": (1, 64), "large": (8, 512)}),
    "resnet50": (resnet50, {"small": (1, 224), "large": (128, 224)}),
}
