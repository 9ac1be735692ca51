"""Runs heddle-profiler in a folder of its own."""

import contextlib
import fcntl
import os
import pty
import struct
import subprocess
import tempfile
import termios
import unittest
from pathlib import Path

PROFILER = Path(os.environ["HEDDLE_BUILD_DIR"]) / "bin" / "heddle-profiler"
GEMM = "gemm --m 16 --n 24 --k 32"
EMULATED = f"{GEMM} --target emu:sm_90a"


class ProfilerTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, arguments, stream=subprocess.PIPE, **environment):
        process = subprocess.Popen(
            [PROFILER, *arguments.split()],
            cwd=self.folder,
            env={**os.environ, "HEDDLE_TUNING_FILE": "tuning.json", **environment},
            stdout=stream,
            stderr=stream,
            text=True,
            start_new_session=True,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def profile(self, arguments, status=0):
        process = self.start(arguments)
        result = subprocess.CompletedProcess(arguments, status, *process.communicate())
        self.assertEqual(process.returncode, status, result.stdout + result.stderr)
        return result

    def on_terminal(self, arguments, no_color=""):
        """All that a terminal of 60 columns is sent."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
        process = self.start(arguments, theirs, TERM="xterm", NO_COLOR=no_color)
        os.close(theirs)
        sent = b""
        with contextlib.suppress(OSError):  # which is how a terminal ends
            while part := os.read(ours, 4096):
                sent += part
        self.assertEqual(process.wait(), 0, sent)
        return sent.decode()
