"""The real compilers turn each format into the instruction that docs/formats.md names."""

import os
import unittest
from concurrent.futures import ThreadPoolExecutor

from audit import listing
from audit.kernels import Case, compile_case
from audit.listing import innermost, opcodes

INSTRUCTIONS = {
    ("sm_75", "u4"): r"IMMA\.8832\.U4\.U4",
    ("sm_75", "w4a16"): r"HMMA\.1688\.F32",
    ("sm_80", "u4"): r"IMMA\.16864\.U4\.U4",
    ("sm_80", "tf32"): r"HMMA\.1688\.F32\.TF32",
    ("sm_80", "f64"): r"DMMA\.884",
    ("sm_80", "f16 --sparse"): r"HMMA\.SP\.16832\.F32",
    ("sm_89", "e4m3 --b-dtype e5m2"): r"QMMA\.16832\.F32\.E4M3\.E5M2",
    ("sm_90a", "f32"): r"HGMMA\.\w+\.F32\.BF16",
    ("sm_90a", "e4m3 --block-scales"): r"QGMMA\.\w+\.F32\.E4M3\.E4M3",
    ("sm_90a", "u4"): r"IGMMA\.\w+\.S8\.S8",
    ("sm_90a", "w4a16"): r"HGMMA\.\w+\.F32",
    ("sm_90a", "bf16 --sparse"): r"HGMMA\.SP\.\w+\.F32\.BF16",
    ("gfx90a", "f64"): r"v_mfma_f64_16x16x4f64",
    ("gfx942", "tf32"): r"v_mfma_f32_16x16x8_xf32",
    ("gfx942", "e4m3fnuz"): r"v_mfma_f32_16x16x32_fp8_fp8",
    ("gfx942", "f16 --sparse"): r"v_smfmac_f32_16x16x32_f16",
    ("gfx942", "w4a16"): r"v_mfma_f32_\w+_f16",
    ("gfx950", "e5m2"): r"v_mfma_f32_16x16x32_bf8_bf8",
    ("gfx1100", "u4"): r"v_wmma_i32_16x16x16_iu4",
    ("gfx1201", "u4"): r"v_wmma_i32_16x16x32_iu4",
    ("gfx1201", "e4m3"): r"v_wmma_f32_16x16x16_fp8_fp8",
    ("gfx1201", "bf16 --sparse"): r"v_swmmac_f32_16x16x32_bf16",
}
MATRIX = r"[HIQD]G?MMA.*|v_(s?mfma|s?wmma).*"


class Formats(unittest.TestCase):
    def test_each_uses_its_instruction_and_keeps_its_loop_in_registers(self) -> None:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            compiled = {}
            for target, words in INSTRUCTIONS:
                dtype, *options = words.split()
                case = Case("runtime", target, dtype, "nt", tuple(options))
                compiled[target, words] = pool.submit(compile_case, case)
            for key, kernel in compiled.items():
                with self.subTest(key):
                    loop = innermost(listing.parse(kernel.result().listing)[1], MATRIX)
                    self.assertTrue(loop, "no loop multiplies")
                    self.assertEqual(opcodes(loop, MATRIX), opcodes(loop, INSTRUCTIONS[key]))
                    self.assertFalse(opcodes(loop, listing.SCRATCH))
