"""As prelude.py, for the manual's PyTorch."""

import torch

x, w, bias = (torch.ones(shape).half() for shape in ((1, 8, 128), (16, 128), 16))
images, filters = torch.ones(1, 8, 8, 8).half(), torch.ones(16, 8, 3, 3).half()
model = torch.nn.Sequential(torch.nn.Conv2d(8, 16, 3), torch.nn.ReLU()).half()
