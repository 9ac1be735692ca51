"""scripts/benchmark_all.py, run as a user runs it."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "benchmark_all.py"
GEMM = "gemm --m 16 --n 24 --k 32"


class BenchmarkAll(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.log = self.folder / "log.json"

    def benchmark(self, status, **suites):
        paths = [self.folder / f"{name}.txt" for name in suites]
        for path, lines in zip(paths, suites.values(), strict=True):
            path.write_text("\n".join(lines))
        command = [sys.executable, SCRIPT, *paths, "--log", self.log]
        settings = os.environ | {"HEDDLE_TARGET": "emu:sm_90a"}
        run = subprocess.run(command, env=settings, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stdout + run.stderr

    def record(self, suite, *speedups, correct=True):
        with self.log.open("a") as log:
            for index, speedup in enumerate(speedups):
                result = {"problem": f"p{index}", "correct": correct, "speedup": speedup}
                print(json.dumps({"suite": suite, "index": index} | result), file=log)

    def test_each_suite_counts_once_and_other_formats_not_at_all(self):
        self.record("many", 9)
        self.record("many", 0.5, 4, 32)
        self.record("lone", 1)
        self.record("nibbles", 0.1)
        text = self.benchmark(0, many=[GEMM] * 3, lone=[GEMM], nibbles=[f"{GEMM} --dtype=u4"])
        self.assertIn("many: 3 of 3 correct, geometric mean 4.000x, worst 0.500x (p0)", text)
        self.assertIn("nibbles: 1 of 1 correct, geometric mean 0.100x (left out)", text)
        self.assertIn("over 2 suites: 2.000x\nworst suite: lone, 1.000x\n", text)
        self.assertIn("worst case: 0.500x in many (p0)", text)

    def test_an_unfinished_suite_runs_again_and_the_emulator_gives_no_figure(self):
        self.record("done", 3)
        self.record("cut", 100)
        text = self.benchmark(0, done=[GEMM], cut=[GEMM] * 2)
        self.assertIn("cut: 2 of 2 correct, 2 not compared\n", text)
        self.assertIn("over 1 suites: 3.000x (incomplete: 2 problems have no speedup)", text)
        self.assertEqual(len(self.log.read_text().splitlines()), 4)

    def test_a_wrong_result_fails(self):
        self.record("wrong", 2, correct=False)
        self.assertIn("0 of 1 correct", self.benchmark(1, wrong=[GEMM]))

    def test_bad_requests_are_named_and_change_nothing(self):
        self.assertIn("all gemm", self.benchmark(2, mixed=[GEMM, "permute --extents 2 --order 0"]))
        self.assertIn("bad.txt:1: ", self.benchmark(2, bad=["gemm --m 1"]))
        self.log = self.folder / "suite.txt"
        self.assertIn("no result of this script", self.benchmark(2, suite=[GEMM]))
        self.assertEqual(self.log.read_text(), GEMM)
