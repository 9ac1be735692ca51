"""The benchmark scripts, run as a user runs them."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
SMALL = "gemm --m 24 --n 8 --k 16 --layout nn"


def benchmark_torch(suite: str) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "suite.txt")
        path.write_bytes(suite.encode())
        command = [sys.executable, SCRIPTS / "benchmark_torch.py", path]
        return subprocess.run(command, capture_output=True, text=True, check=False)


@unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
class AgainstTorch(unittest.TestCase):
    def test_reads_a_suite_saved_on_windows(self) -> None:
        problems = [SMALL, f"{SMALL} --batch 2", "gemm --group-m 5,0,19 --n 8 --k 16 --layout nn"]
        run = benchmark_torch("\ufeff" + "".join(f"{line} # why\r\n\r\n" for line in problems))
        self.assertEqual(run.returncode, 0, run.stderr)
        results = [json.loads(line) for line in run.stdout.splitlines()]
        self.assertEqual([result["problem"] for result in results], problems)
        for result in results:
            self.assertTrue(result["correct"])
            self.assertEqual("speedup" in result, not result["target"].startswith("emu:"))

    def test_a_bad_line_is_named_before_anything_runs(self) -> None:
        run = benchmark_torch(f"{SMALL}\n{SMALL} --lda 3\n")
        self.assertEqual((run.returncode, run.stdout), (2, ""))
        self.assertIn("suite.txt:2: --lda 3", run.stderr)


class HostTime(unittest.TestCase):
    def test_counts_kernels_without_a_gpu(self) -> None:
        program = Path(os.environ["HEDDLE_BUILD_DIR"], "bin/heddle-host-time")
        output = subprocess.check_output([program, *SMALL.split(), "--target", "emu:sm_90a"])
        result = json.loads(output)
        self.assertGreater(result["kernels_for_all_m"], 0)
        self.assertNotIn("run_us", result)
