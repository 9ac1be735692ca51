"""What the real compilers make of the default GEMMs. It prints the counts of docs/targets.md.

Each target has the planner's choices for f16 and i8, and the device op's default for another type
or layout. With HEDDLE_AUDIT_ALL set, it has both for every type and layout.
"""

import itertools
import os
import unittest
from concurrent.futures import ThreadPoolExecutor

from audit import listing
from audit.kernels import Case, Kernel, atoms, compile_case
from audit.listing import Code, count, innermost, opcodes

FORMS = list(itertools.product(["f16", "bf16", "f32"], ["nt", "nn", "tn", "tt"]))
MULTIPLY = f"{listing.MATRIX}|{listing.DOT}"
FMA = r"v_(pk_|dual_)?fma.*|FFMA2?"
ALIKE = ("sm_86", "sm_89", "sm_100", "sm_120")  # to sm_80, in how they multiply bytes


def cases(targets: list[str]) -> list[Case]:
    if "HEDDLE_AUDIT_ALL" in os.environ:
        return [Case(c, t, *form) for c in ("runtime", "op") for t in targets for form in FORMS]
    # A step of five meets all twelve forms, and gives each vendor every type and layout.
    turns = [Case("op", t, *FORMS[(5 * i + 1) % len(FORMS)]) for i, t in enumerate(targets)]
    plain = [Case("runtime", target, "f16", "nt") for target in targets]
    transposed = [Case("runtime", t, "f16", "nn") for t in targets if t.startswith("gfx")]
    in_bytes = [Case("runtime", t, "i8", "nt") for t in targets if t not in ALIKE]
    return plain + transposed + turns + in_bytes + [Case("runtime", "gfx942", "u8", "nt")]


def intended(case: Case, atom: str) -> str:
    """The instruction that should do all the multiplying."""
    if case.dtype == "u8" and atom == "mfma":
        return r"v_dot4_u32_u8"
    if case.dtype == "i8":
        return {
            "mma": r"IMMA\.\d+\.S8\.S8",
            "wgmma": r"IGMMA\.\w+\.S8\.S8",
            "mfma": r"v_mfma_i32_\w+i8",
            "wmma": r"v_wmma_i32_\w+_iu8",
            "dlops": r"v_dot4c?_i32_i8.*",
        }[atom]
    if case.dtype == "f32" and case.target in ("sm_80", "sm_90a", "sm_100"):
        return r"HG?MMA\.\w+\.F32\.BF16"
    if case.dtype == "f32" and atom == "mfma":
        return r"v_mfma_f32_16x16x4_?f32"
    if case.dtype == "f32" or (case.dtype == "bf16" and case.target in ("sm_75", "gfx1030")):
        return FMA
    if case.target == "gfx90a":  # whose 16-bit MFMAs flush subnormals
        return r"v_mfma_f32_(16x16x4|32x32x2)f32"
    return {
        "mma": r"HMMA\.\d+\.F32" + (r"\.BF16" if case.dtype == "bf16" else ""),
        "wgmma": r"HGMMA\.\w+\.F32" + (r"\.BF16" if case.dtype == "bf16" else ""),
        "mfma": rf"v_mfma_f32_\w+_{case.dtype}",
        "wmma": rf"v_wmma_f32_\w+_{case.dtype}",
        "dlops": r"v_dot2c?_f32_f16.*",
    }[atom]


def main_loop(loops: list[Code]) -> Code:
    """With TMA, other waves do the loading in a loop of their own."""
    multiply = listing.MATRIX if innermost(loops, listing.MATRIX) else MULTIPLY
    if innermost(loops, "UTMALDG.*"):
        return innermost(loops, multiply)
    return innermost(loops, multiply, listing.GLOBAL_LOAD)


def table_row(case: Case, kernel: Kernel, loop: Code) -> str:
    kinds = [MULTIPLY, listing.GLOBAL_LOAD, listing.SHARED_READ, listing.SHARED_WRITE]
    counts = [count(loop, kind) for kind in kinds]
    cells = [case.target, case.dtype, case.layout, kernel.name, kernel.registers, *counts]
    cells += [len(loop) - sum(counts), f"{listing.others_per_multiply(loop):.2f}"]
    return "| " + " | ".join(map(str, cells)) + " |"


class MainLoop(unittest.TestCase):
    def test_each_default(self) -> None:
        best = atoms()
        print("\n| target | type | layout | kernel | registers | multiplies | loads |", end="")
        print(" shared reads | shared writes | rest | others per multiply |")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            compiled = {case: pool.submit(compile_case, case) for case in cases(list(best))}
            for case, kernel in compiled.items():
                with self.subTest(case):
                    self.audit(case, kernel.result(), best[case.target])

    def audit(self, case: Case, kernel: Kernel, atom: str) -> None:
        code, loops = listing.parse(kernel.listing)
        loop = main_loop(loops)
        self.assertTrue(loop, "no loop multiplies")
        print(table_row(case, kernel, loop), flush=True)

        # Beside matrix instructions, FMAs promote the sums of terms.
        multiply = (
            listing.MATRIX if case.dtype == "f32" and count(loop, listing.MATRIX) else MULTIPLY
        )
        self.assertEqual(opcodes(loop, multiply), opcodes(loop, intended(case, atom)))
        loading = innermost(loops, "UTMALDG.*") or loop
        self.assertEqual(opcodes(loading, listing.GLOBAL_LOAD), opcodes(loading, listing.WIDE_LOAD))
        self.assertEqual(kernel.spill_bytes, 0)
        self.assertFalse(opcodes(code, listing.SCRATCH))
        self.assertFalse(opcodes(loop, f"{listing.DIVISION}|{listing.ONE_LANE}"))

        if case == Case("runtime", "gfx942", "f16", "nt"):
            self.assertLessEqual(listing.others_per_multiply(loop), 0.8)
            self.assertGreaterEqual(listing.shortest_flight(loop), 1)
        elif case.amd and count(loop, listing.MATRIX):
            # The compiler may slip a few multiplies between a write and the load that follows it.
            self.assertGreaterEqual(listing.shortest_flight(loop), 0.75)


class Listing(unittest.TestCase):
    """The audit can see the faults that it looks for."""

    @staticmethod
    def loop_of(*lines: str) -> Code:
        body = "".join(f"\t{line} // 00\n" for line in [*lines, "s_cbranch_scc0 L0"])
        return listing.parse(f"\ts_mov_b32 s0, 0 // 00\n0000 <L0>:\n{body}")[1][0]

    def test_counts_a_wide_mfma_twice(self) -> None:
        loop = self.loop_of("v_mfma_f32_32x32x8_f16 a", "v_rcp_iflag_f32_e32 v", "s_nop 0")
        self.assertEqual(listing.others_per_multiply(loop), 1.5)
        self.assertEqual(count(loop, listing.DIVISION), 1)

    def test_follows_a_load_to_its_wait(self) -> None:
        load, mfma = "buffer_load_dwordx4 v", "v_mfma_f32_16x16x16_f16 a"
        for wait, flight in [("s_waitcnt vmcnt(1)", 1), ("s_waitcnt vmcnt(0) lgkmcnt(1)", 0.5)]:
            self.assertEqual(listing.shortest_flight(self.loop_of(*[wait, load, mfma] * 2)), flight)
        self.assertEqual(listing.shortest_flight(self.loop_of(load, "s_wait_loadcnt 0x0", mfma)), 0)
