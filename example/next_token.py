"""A pretrained GPT-2 predicts the next token on heddle, and PyTorch checks it.

transformers downloads the model, of 350 MB. With no GPU it runs on the emulator.
"""

import argparse

import heddle.torch
import torch
import transformers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("prompt", nargs="?", default="The Eiffel Tower stands in the city of")
parser.add_argument("--model", default="distilbert/distilgpt2", help="a name or a folder")
options = parser.parse_args()

device = "cuda" if torch.cuda.is_available() else "cpu"
tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
tokens = tokenizer(options.prompt, return_tensors="pt").input_ids.to(device)
if tokens.numel() == 0:
    parser.error("the prompt is empty")
model = transformers.AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
model.to(device)

with torch.no_grad():
    expected = model(tokens, logits_to_keep=1).logits
    found = heddle.torch.fuse(model)(tokens, logits_to_keep=1).logits

for name, logits in ("PyTorch", expected), ("heddle", found):
    print(f"{name:8} {options.prompt}[{tokenizer.decode(logits.argmax())}]")
torch.testing.assert_close(found, expected, rtol=1e-5, atol=1e-4)
if found.argmax() != expected.argmax():
    raise SystemExit("The predictions differ.")
