"""The PyTorch examples, run as a user runs them. Each checks its own result."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from python.common import recent_torch

from docs import pages

torch = recent_torch()
EXAMPLES = pages.ROOT / "example"


@unittest.skipUnless(torch, "needs PyTorch")
class Examples(unittest.TestCase):
    def output_of(self, *arguments, **environment):
        run = subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | environment,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(run.returncode, 0, run.stdout + run.stderr)
        return run.stdout

    def test_the_manuals_code_runs(self):
        nn = torch.nn
        shapes = {
            "x": (2, 3, 5),
            "w": (7, 5),
            "bias": 7,
            "images": (2, 3, 4, 4),
            "filters": (5, 3, 1, 1),
        }
        names = {name: torch.randn(shape, dtype=torch.float64) for name, shape in shapes.items()}
        names["model"] = nn.Sequential(nn.Conv2d(3, 5, 1), nn.ReLU()).double()
        for block in pages.blocks_of(pages.ROOT / "docs" / "pytorch.md"):
            if block.language == "python":
                exec(block.text, names)
        torch.testing.assert_close(names["logits"], names["model"](names["images"]))
        torch.testing.assert_close(names["mixed"], names["y"] @ names["y"].mT @ names["y"])

    def test_two_ranks_start_on_one_cold_cache(self):
        with tempfile.TemporaryDirectory() as cache:
            output = self.output_of(
                *("-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"),
                *("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"),
                EXAMPLES / "tensor_parallel.py",
                HEDDLE_CACHE_DIR=cache,
                GLOO_SOCKET_IFNAME="lo",
                CUDA_VISIBLE_DEVICES="",
            )
            self.assertTrue(any(Path(cache, "kernels").iterdir()))
        self.assertIn("rank 0 on cpu", output)
        self.assertIn("rank 1 on cpu", output)

    @unittest.skipUnless(os.environ.get("HEDDLE_TEST_DOWNLOADS"), "downloads a model")
    def test_a_pretrained_gpt2_predicts_what_it_does_on_pytorch(self):
        theirs, ours = self.output_of(EXAMPLES / "next_token.py").splitlines()
        self.assertEqual(ours.split()[1:], theirs.split()[1:])
