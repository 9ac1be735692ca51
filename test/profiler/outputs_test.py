"""The profiler's files and progress, also when a request is bad or is interrupted."""

import csv
import json
import os
import signal
import subprocess
from xml.etree import ElementTree

from profiler.program import EMULATED, GEMM, ProfilerTest


class OutputsTest(ProfilerTest):
    def setUp(self):
        super().setUp()
        # A background job ignores Ctrl-C, and so would the programs that it starts.
        earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, earlier)

    def page(self, name):
        """Its text. It must be well formed, and refer to nothing outside itself."""
        markup = (self.folder / name).read_text()
        self.assertNotRegex(markup, r"<script|<link|src=|url\(|href='[^#]")
        return " ".join(ElementTree.fromstring(markup.replace("&micro;", "u"))[1].itertext())

    def contents(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.is_file()}

    def test_a_page_has_its_own_lines_and_no_time_from_the_emulator(self):
        (self.folder / "suite.txt").write_text(
            f"{EMULATED}\n" * 2 + f"{EMULATED} --report lone.html"
        )
        self.assertEqual(self.profile("suite suite.txt --baseline --report pair.html").stderr, "")
        self.assertIn("1 of 1 problems correct", self.page("lone.html"))
        text = self.page("pair.html")
        self.assertIn("2 of 2 problems correct", text)
        self.assertIn("never timed", text)
        self.assertNotRegex(text, r"\bus\b|TFLOP|speed-up|floor")

    def test_a_gpu_is_on_the_roofline(self):
        result = json.loads(self.profile(f"{GEMM} --json --report page.html").stdout)
        if "time_us" not in result:
            self.skipTest("there is no GPU")
        self.assertRegex(self.page("page.html"), rf"(?s)Roofline.* {result['time_us']:.2f} ")

    def test_a_bad_request_runs_nothing_and_changes_no_file(self):
        for name in ("suite.txt", "old.csv", "old.html"):
            (self.folder / name).write_text(GEMM)
        (self.folder / "link").symlink_to("suite.txt")
        os.link(self.folder / "suite.txt", self.folder / "twin")
        (self.folder / "dangling").symlink_to("new")
        before = self.contents()
        for options, message in {
            "--csv old.csv --report absent/page.html": "cannot write absent/page.html: No such",
            "--report old.html --csv .": "cannot write .: Is a directory",
            "--csv old.csv --emit old.html/kernels": "cannot write in old.html/kernels",
            "--report link": "--report would replace suite.txt",
            "--report twin": "--report would replace suite.txt",
            "--csv ./tuning.json": "--csv would replace tuning.json",
            "--csv new --report ./new": "both name",
            "--csv new --report dangling": "both name",
            "--csv old.csv --report dangling --tune --tune-limit 0": "--tune-limit",
            "--csv old.csv --compile-only": "--compile-only excludes",
        }.items():
            with self.subTest(options):
                result = self.profile(f"suite suite.txt {options}", status=2)
                self.assertIn(message, result.stderr)
                self.assertEqual((result.stdout, self.contents()), ("", before))

    def test_a_full_disk_loses_no_other_output(self):
        result = self.profile(f"{GEMM} --csv /dev/full --report page.html", status=2)
        self.assertIn("cannot write /dev/full", result.stderr)
        self.assertIn(": correct", result.stdout)
        self.assertIn("1 of 1 problems correct", self.page("page.html"))

    def test_compiling_alone_prints_nothing(self):
        result = self.profile(f"{GEMM} --compile-only")
        self.assertEqual(result.stdout + result.stderr, "")

    def test_a_terminal_shows_progress_and_wipes_it(self):
        (self.folder / "suite.txt").write_text(f"{GEMM}\n{GEMM} --tune --tune-limit 2")
        sent = self.on_terminal("suite suite.txt")
        for progress in ("ran 0/2", "ran 1/2", "tuning: tried 1/2"):
            self.assertRegex(sent, rf"{progress}[^\n\r]*\r\r\x1b\[K")
        self.assertTrue(sent.rpartition("\x1b[K")[2].startswith("gemm "))

    def start_endless_suite(self, options):
        """It has given its first result on return. The second takes the emulator minutes."""
        kernel = json.loads(self.profile(f"{EMULATED} --json").stdout)["kernel"]
        endless = f"gemm --m 4096 --n 4096 --k 4096 --choice {kernel}"
        (self.folder / "suite.txt").write_text(f"{GEMM}\n{endless}\n{GEMM}\n")
        process = self.start(f"suite suite.txt --target emu:sm_90a --json {options}")
        self.assertTrue(json.loads(process.stdout.readline())["correct"])
        return process

    def test_a_signal_keeps_the_results_so_far(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            with self.subTest(number.name):
                process = self.start_endless_suite(f"--csv {number}.csv --report {number}.html")
                os.killpg(process.pid, number)
                summary = "1 of 1 problems correct; stopped with 2 left"
                self.assertIn(summary, process.communicate()[1])
                self.assertEqual(process.returncode, -number)
                self.assertIn(summary, self.page(f"{number}.html"))
                (row,) = csv.DictReader((self.folder / f"{number}.csv").read_text().splitlines())
                self.assertEqual(row["correct"], "true")

    def test_another_signal_does_not_wait_for_the_page(self):
        os.mkfifo(self.folder / "unread")
        process = self.start_endless_suite("--report unread")
        process.send_signal(signal.SIGINT)
        self.assertTrue(any("interrupted" in line for line in process.stderr))
        with self.assertRaises(subprocess.TimeoutExpired):
            process.wait(0.2)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), -signal.SIGINT)
