"""The PyTorch examples, run as a user runs them. Each checks its own result."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "example"


@unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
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
