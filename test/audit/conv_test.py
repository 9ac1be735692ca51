"""The real compilers take each kind of convolution kernel."""

import os
import tempfile
import unittest
from pathlib import Path

from audit.kernels import PROFILER, run

WIDE = "--input 32,128,28,28 --filter 128,3,3 --pad 1"
DEPTHWISE = f"{WIDE} --groups 128"
THIN = "--input 1,16,4,4 --filter 16,5,5 --pad 2 --dtype f32 --choice thin-1x4-k4-l128-r1"
# What the main kernel's listing must have.
CASES = {
    ("sm_90a", WIDE): r"UTMALDG\.4D\.IM2COL",
    ("sm_90a", f"{WIDE} --pass wgrad"): r"UTMALDG\.4D\.IM2COL",
    ("sm_90a", f"{WIDE} --dtype f32"): r"HGMMA\.\w+\.F32\.BF16 R\d+, R\d+",
    ("sm_90a", DEPTHWISE): "FFMA",
    ("sm_80", f"{WIDE} --pass dgrad"): "LDGSTS",
    ("gfx942", WIDE): "v_mfma",
    ("gfx942", f"{DEPTHWISE} --pass wgrad"): "v_(pk_)?fma",
    ("gfx1100", DEPTHWISE): "fma",
    ("gfx942", THIN): "v_(pk_)?fma",
    ("gfx1100", THIN): "fma",
    ("gfx1030", f"{WIDE} --dtype i8"): "v_dot4",
}


class Convolutions(unittest.TestCase):
    def test_each_has_its_instruction(self) -> None:
        for (target, problem), instruction in CASES.items():
            with self.subTest((target, problem)), tempfile.TemporaryDirectory() as folder:
                if ("HEDDLE_AMD_CLANG" if "gfx" in target else "HEDDLE_NVCC") not in os.environ:
                    self.skipTest(f"heddle was built with no compiler for {target}")
                run(PROFILER, "conv", *problem.split(), "--target", target, "--emit", folder)
                main = max(Path(folder).rglob("kernel.s"), key=lambda path: path.stat().st_size)
                if ".version" in (listing := main.read_text()):
                    self.skipTest("nvdisasm is not installed")
                self.assertRegex(listing, instruction)
