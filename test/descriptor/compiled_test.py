"""What the GPU compilers make of descriptors: no extra instruction, and the host's layout."""

import os
import re
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

PRELUDE = """
#include "heddle/arch/entry.hpp"
#include "heddle/arch/spaces.hpp"
using namespace heddle;
struct N; struct H; struct W; struct C; struct R; struct S; struct M; struct K;
"""

KERNEL = """
struct %(name)s_kernel {
  struct Arguments { int* out; int row; int column; };
  static constexpr int threads = 64, min_blocks = 1;
  HEDDLE_DEVICE static int offset(int row, int column) { %(body)s }
  HEDDLE_DEVICE static void run(const Arguments& a) {
    Global::store(a.out, offset(a.row + arch::thread_index(), a.column));
  }
};
HEDDLE_ENTRY(%(name)s, %(name)s_kernel)
"""

# The offset of (row, column) through a static chain, and by hand.
INDEXINGS = {
    "tile": (
        """return (packed<H, W>(96_c, 200_c) | slice<H>(3_c, 80_c) | split<W, S, K>(50_c) |
                   fix<S>(2_c) | rename<H, M>()).offset(at<M, K>(row, column));""",
        "return (row + 3) * 200 + 100 + column;",
    ),
    "swizzled": (
        "return (packed<M, K>(128_c, 64_c) | swizzle<K, M>(8_c)).offset(at<M, K>(row, column));",
        "return row * 64 + (column ^ (row & 7) * 8);",
    ),
    "patches": (
        """return (packed<N, H, W, C>(4_c, 14_c, 14_c, 64_c) |
                   pad<H>(1_c, 1_c) | pad<W>(1_c, 1_c) |
                   window<H, H, R>(3_c, 2_c) | window<W, W, S>(3_c, 2_c) |
                   merge<M, N, H, W>() | merge<K, R, S, C>()).offset(at<M, K>(row, column));""",
        """const unsigned m = row, k = column;
           const int n = m / 7 / 7, r = k / 64 / 3, s = k / 64 % 3, c = k % 64;
           const int y = m / 7 % 7 * 2 + r - 1, x = m % 7 * 2 + s - 1;
           return n * 14 * 14 * 64 + y * 14 * 64 + x * 64 + c;""",
    ),
}

# The bytes of `image` show where each compiler puts every dynamic number.
ARGUMENTS = """
HEDDLE_FUNCTION constexpr auto patches(auto n, auto h, auto stride) {
  return packed<N, H, W, C>(n, h, 14_c, 64_c) | pad<H>(1_c, 1_c) | pad<W>(1_c, 1_c) |
         window<H, H, R>(3_c, stride) | window<W, W, S>(3_c, 1_c) |
         merge<M, N, H, W>() | merge<K, R, S, C>();
}
struct Arguments {
  using Fixed = decltype(patches(4_c, 14_c, 1_c));
  char first = 101;
  Fixed fixed, fixed_again;
  char second = 102;
  View<f16, Global, Fixed> fixed_view{nullptr, {}};
  Tuple<Fixed, int, Int<1>, Int<1>, Fixed, short> mixed{{}, 103, {}, {}, {}, 104};
  decltype(patches(5, 14_c, 1_c)) batches = patches(5, 14_c, 1_c);
  View<const f16, Global, decltype(patches(6, 7L, 2))> dynamic_view{nullptr, patches(6, 7L, 2)};
  TensorMap map{{105}};
  char last = 106;
};
#ifndef HEDDLE_EMULATED
__attribute__((device))
#endif
Arguments image{};
"""


def gpu_compilers() -> dict[str, list[str]]:
    """Commands that compile device code to one ELF file, by target."""
    commands = {}
    if nvcc := os.environ.get("HEDDLE_NVCC"):
        commands["sm_90a"] = [nvcc, "-arch=sm_90a", "-cubin", "-x", "cu"]
    if clang := os.environ.get("HEDDLE_AMD_CLANG"):
        device_only = ["--offload-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib"]
        commands["gfx942"] = [clang, "--offload-arch=gfx942", *device_only, "-O3", "-c", "-xhip"]
    return commands


def build(command: list[str], target: str, text: str, folder: str) -> Path:
    source, output = Path(folder, "source"), Path(folder, f"{target}.o")
    source.write_text(PRELUDE + text)
    options = ["-std=c++20", f"-I{ROOT / 'include'}", f"-DHEDDLE_BUILD_TARGET={target}"]
    subprocess.run([*command, *options, source, "-o", output], check=True)
    return output


def disassembler(compiler: str, target: str) -> str | None:
    beside = Path(shutil.which(compiler) or compiler).resolve().parent
    name = "cuobjdump" if target.startswith("sm_") else "llvm-objdump"
    return shutil.which(name, path=os.pathsep.join([str(beside), *os.get_exec_path()]))


def opcodes(tool: str, binary: Path, kernel: str) -> list[str]:
    """Sorted and without padding, since the order of independent instructions is arbitrary."""
    nvidia = tool.endswith("cuobjdump")
    options = ["-sass", "-fun", kernel] if nvidia else [f"--disassemble-symbols={kernel}"]
    listing = subprocess.check_output([tool, *options, binary], text=True)
    found = re.findall(r"^(?: +/\*\w{4}\*/ +|\t(?=[a-z]+_))([\w.]+)", listing, re.MULTILINE)
    return sorted(opcode for opcode in found if opcode not in ("NOP", "s_nop"))


def bytes_of_symbol(binary: Path, name: str) -> bytes:
    elf = binary.read_bytes()
    (table,), (count,) = struct.unpack_from("<Q", elf, 0x28), struct.unpack_from("<H", elf, 0x3C)
    # Each section's kind, address, place in the file, size and linked section.
    sections = [struct.unpack_from("<4xI8xQQQI", elf, table + 64 * i) for i in range(count)]
    _, _, symbols, size, strings = next(section for section in sections if section[0] == 2)
    for label, home, value, length in struct.iter_unpack("<I2xHQQ", elf[symbols : symbols + size]):
        if elf.startswith(name.encode() + b"\0", sections[strings][2] + label):
            start = sections[home][2] + value - sections[home][1]
            return elf[start : start + length]
    raise LookupError(f"no symbol {name}")


@unittest.skipUnless(gpu_compilers(), "needs HEDDLE_NVCC or HEDDLE_AMD_CLANG")
class Compiled(unittest.TestCase):
    def test_a_static_chain_is_the_code_of_hand_written_indexing(self) -> None:
        text = "".join(
            KERNEL % {"name": f"{name}_{way}", "body": body}
            for name, bodies in INDEXINGS.items()
            for way, body in zip(("chain", "by_hand"), bodies, strict=True)
        )
        for target, command in gpu_compilers().items():
            with self.subTest(target), tempfile.TemporaryDirectory() as folder:
                tool = disassembler(command[0], target)
                if tool is None:
                    self.skipTest(f"no disassembler for {target}")
                binary = build(command, target, text, folder)
                chain = {name: opcodes(tool, binary, f"{name}_chain") for name in INDEXINGS}
                by_hand = {name: opcodes(tool, binary, f"{name}_by_hand") for name in INDEXINGS}
                self.assertTrue(all(chain.values()))
                self.assertEqual(chain["tile"], by_hand["tile"])
                self.assertEqual(chain["swizzled"], by_hand["swizzled"])
                # The chain shares quotients that the compiler finds anew in the plain text.
                self.assertLessEqual(len(chain["patches"]), len(by_hand["patches"]))

    def test_arguments_have_one_layout_on_host_and_device(self) -> None:
        def image(command: list[str], target: str) -> list[int]:
            with tempfile.TemporaryDirectory() as folder:
                return list(bytes_of_symbol(build(command, target, ARGUMENTS, folder), "image"))

        host = image([os.environ.get("HEDDLE_CXX", "g++"), "-c", "-xc++"], "sm_90a")
        self.assertLessEqual(set(range(101, 107)), set(host))
        for target, command in gpu_compilers().items():
            with self.subTest(target):
                self.assertEqual(image(command, target), host)
