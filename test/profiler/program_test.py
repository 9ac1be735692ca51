"""Runs heddle-profiler as users do."""

import csv
import json
import os
import unittest

from profiler.program import EMULATED, GEMM, ProfilerTest


class ProgramTest(ProfilerTest):
    def test_no_arguments_run_a_verified_gemm(self) -> None:
        self.assertIn(": correct", self.profile("").stdout)

    def test_the_emulator_is_named_and_not_timed(self) -> None:
        text = self.profile(f"{EMULATED} --baseline").stdout
        self.assertIn("emu:sm_90a (emulated", text)
        self.assertNotIn(" us", text)
        result = json.loads(self.profile(f"{EMULATED} --json").stdout)
        self.assertEqual(list(result), ["problem", "target", "kernel", "correct", "error"])
        self.assertIs(result["correct"], True)

    def test_a_gpu_is_timed_beside_its_baseline(self) -> None:
        if json.loads(self.profile(f"{GEMM} --json").stdout)["target"].startswith("emu:"):
            self.skipTest("there is no GPU")
        for problem in (GEMM, f"{GEMM} --batch 3 --bias", "gemm --group-m 0,9,7 --n 24 --k 32"):
            result = json.loads(self.profile(f"{problem} --json --baseline").stdout)
            if "built without" in result["baseline"]:
                self.skipTest(result["baseline"])
            self.assertAlmostEqual(result["speedup"], result["baseline_us"] / result["time_us"])

    def test_a_suite_prints_json_lines_and_writes_csv(self) -> None:
        (self.folder / "suite.txt").write_text(f"{GEMM}\ngemm --group-m 0,9,7 --n 24 --k 32\n")
        result = self.profile("suite suite.txt --json --csv out.csv")
        problems = [json.loads(line)["problem"] for line in result.stdout.splitlines()]
        self.assertEqual(problems[1], "gemm --group-m 0,9,7 --n 24 --k 32 --dtype f16")
        self.assertIn("2 of 2 problems correct", result.stderr)
        rows = list(csv.DictReader((self.folder / "out.csv").read_text().splitlines()))
        self.assertEqual([row["problem"] for row in rows], problems)
        self.assertEqual({row["correct"] for row in rows}, {"true"})

    def test_a_replay_runs_what_it_can_and_names_the_rest(self) -> None:
        line = "hipblaslt-bench -m 24 -n 16 -k 32 --transA T\n"
        huge = "hipblaslt-bench -m 1000000 -n 1000000\n"
        (self.folder / "log").write_text(f"{line}MIOpenDriver bnorm\n{huge}{line}")
        result = self.profile("replay log --csv out.csv")
        self.assertIn("1 of 1 problems correct; lines not served: 2", result.stdout)
        self.assertRegex(result.stderr, "log:2: not served: .*bnorm.*\n.*log:3: not served: ")
        (row,) = csv.DictReader((self.folder / "out.csv").read_text().splitlines())
        self.assertEqual((row["problem"], row["count"]), (f"{GEMM} --dtype f16", "2"))
        (self.folder / "log").write_text("MIOpenDriver bnorm")
        self.assertIn("no line holds", self.profile("replay log --list", status=2).stderr)

    def test_csv_never_replaces_a_suite(self) -> None:
        (self.folder / "suite.txt").write_text(GEMM)
        self.assertIn("replace", self.profile("suite suite.txt --csv ./suite.txt", status=2).stderr)
        self.assertEqual((self.folder / "suite.txt").read_text(), GEMM)

    def test_nothing_runs_if_a_line_cannot_be_planned(self) -> None:
        (self.folder / "suite.txt").write_text(f"{GEMM}\n{GEMM} --choice unknown\n")
        result = self.profile("suite suite.txt --csv out.csv", status=2)
        self.assertEqual(result.stdout, "")
        self.assertIn("suite.txt:2: ", result.stderr)
        self.assertFalse((self.folder / "out.csv").exists())

    def test_a_sweep_follows_the_explanation_and_saves_nothing(self) -> None:
        result = json.loads(self.profile(f"{GEMM} --json --explain --sweep 2").stdout)
        cheapest = [candidate["choice"] for candidate in result["candidates"][:2]]
        self.assertEqual([tried["choice"] for tried in result["sweep"]], cheapest)
        self.assertTrue(all(tried["correct"] for tried in result["sweep"]))
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_tuning_saves_what_it_runs(self) -> None:
        result = self.profile(f"{GEMM} --json --tune --tune-limit 2")
        (entry,) = json.loads((self.folder / "tuning.json").read_text())["entries"]
        self.assertEqual(entry["choice"], json.loads(result.stdout)["kernel"])

    def test_the_explanation_starts_with_what_runs_and_why(self) -> None:
        first, second, *_ = json.loads(self.profile(f"{GEMM} --json --explain").stdout)[
            "candidates"
        ]
        self.assertIn("chosen as the cheapest", first["reason"])
        self.profile(f"{GEMM} --tune --tune-limit 1")
        path = self.folder / "tuning.json"
        path.write_text(path.read_text().replace(first["choice"], second["choice"]))
        tuned = json.loads(self.profile(f"{GEMM} --json --explain").stdout)["candidates"][0]
        self.assertEqual(tuned["choice"], second["choice"])
        self.assertIn("chosen by tuning", tuned["reason"])

    @unittest.skipUnless("HEDDLE_NVCC" in os.environ, "needs the CUDA toolkit")
    def test_emit_needs_neither_the_gpu_nor_its_memory(self) -> None:
        huge = "gemm --m 524288 --n 524288 --k 4096"
        for problem, out in ((GEMM, "small"), (huge, "huge")):
            result = self.profile(f"{problem} --target sm_80 --emit {out} --json")
            folders = json.loads(result.stdout)["emitted"]
            self.assertEqual(folders == [out], len(folders) == 1)
            self.assertEqual(len(set(folders)), len(folders))
            for folder in (self.folder / name for name in folders):
                names = sorted(path.name for path in folder.iterdir())
                self.assertEqual(names, ["kernel.cpp", "kernel.cubin", "kernel.json", "kernel.s"])
                kernel = json.loads((folder / "kernel.json").read_text())
                self.assertGreater(kernel["registers"], 0)
                arguments = bytes.fromhex(kernel["arguments"])
                self.assertLess(max(kernel["pointer_offsets"]), len(arguments))

    @unittest.skipUnless("HEDDLE_NVCC" in os.environ, "needs the CUDA toolkit")
    def test_emit_removes_its_own_earlier_files_alone(self) -> None:
        earlier = self.folder / "out/001-heddle_old"
        earlier.mkdir(parents=True)
        for file in (earlier / "kernel.json", earlier / "kernel.s", earlier.parent / "notes.txt"):
            file.touch()
        self.profile(f"{GEMM} --target sm_80 --emit out")
        self.assertFalse(earlier.exists())
        self.assertTrue((earlier.parent / "notes.txt").exists())

    def test_targets_are_listed(self) -> None:
        self.assertRegex(self.profile("targets").stdout, r"gfx942 +AMD +mfma +64")
