"""Compiles GEMMs with the real compilers, the runtime's way and the device op's."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROFILER = Path(os.environ.get("HEDDLE_BUILD_DIR", ROOT / "build"), "bin", "heddle-profiler")

DEVICE_OP = """
#include "heddle/arch/entry.hpp"
#include "heddle/kernel/view_gemm.hpp"
#include "heddle/thread/epilogue.hpp"
using namespace heddle;
using namespace heddle::dim;
template <class T, class Outer, class Inner>
using Matrix = View<T, Global, decltype(packed<Outer, Inner>(i64{}, i64{}))>;
using A = Matrix<const %(dtype)s, %(a)s>;
using B = Matrix<const %(dtype)s, %(b)s>;
using C = Matrix<%(dtype)s, M, N>;
using Kernel = ViewGemm<complete({}, build_target, format_of<A, B, C>()), A, B, C, Chain<>>;
HEDDLE_ENTRY(gemm, Kernel)
"""


@dataclass(frozen=True)
class Case:
    caller: str  # "runtime" or "op"
    target: str
    dtype: str
    layout: str
    options: tuple[str, ...] = ()

    @property
    def amd(self) -> bool:
        return self.target.startswith("gfx")


@dataclass(frozen=True)
class Kernel:
    name: str
    listing: str
    registers: int
    spill_bytes: int


def run(*command: str | Path) -> str:
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    if "invalid target ID" in done.stdout:
        raise unittest.SkipTest("the compiler is older than this chip")
    if done.returncode != 0:
        raise AssertionError(f"{command[0]} ended with {done.returncode}:\n{done.stdout}")
    return done.stdout


def atoms() -> dict[str, str]:
    """Each target's best atom."""
    rows = map(json.loads, run(PROFILER, "targets", "--json").splitlines())
    return {row["target"]: row["atom"] for row in rows}


def number(pattern: str, text: str) -> int:
    found = re.search(pattern, text)
    if found is None:
        raise AssertionError(f"nothing matches {pattern} in:\n{text}")
    return int(found[1])


def tool(name: str, compiler: str) -> str:
    beside = Path(shutil.which(compiler) or compiler).resolve().parent
    found = shutil.which(name, path=os.pathsep.join([str(beside), *os.get_exec_path()]))
    if found is None:
        raise unittest.SkipTest(f"{name} is not installed")
    return found


def emit(case: Case, folder: Path) -> Kernel:
    """The planner's choice for 4096 x 4096 x 4096."""
    extents = ["--m", "4096", "--n", "4096", "--k", "4096"]
    form = ["--dtype", case.dtype, "--layout", case.layout, "--target", case.target]
    result = json.loads(
        run(PROFILER, "gemm", *extents, *form, *case.options, "--emit", folder, "--json")
    )
    # A plan may also hold kernels that repack or reduce.
    main = max(folder.rglob("kernel.s"), key=lambda path: path.stat().st_size)
    facts = json.loads(main.with_suffix(".json").read_text())
    return Kernel(result["kernel"], main.read_text(), facts["registers"], facts["spill_bytes"])


def instantiate(case: Case, compiler: str, disassembler: str, folder: Path) -> Kernel:
    """The device op's kernel for a config that leaves everything open."""
    source, code = folder / "gemm.cu", folder / "gemm.o"
    a, b = {"n": "M, K", "t": "K, M"}[case.layout[0]], {"n": "K, N", "t": "N, K"}[case.layout[1]]
    source.write_text(DEVICE_OP % {"dtype": case.dtype, "a": a, "b": b})
    common = ["-std=c++20", "-O3", f"-I{ROOT}/include", f"-I{ROOT}/device", "-o", str(code)]
    common += [f"-DHEDDLE_BUILD_TARGET={case.target}", str(source)]
    if case.amd:
        alone = ["--offload-device-only", "--no-gpu-bundle-output", "-nogpuinc", "-nogpulib", "-c"]
        run(compiler, f"--offload-arch={case.target}", *alone, "-xhip", *common)
        log = run(tool("llvm-readelf", compiler), "--notes", code)
        listing = run(disassembler, "--disassemble", "--symbolize-operands", code)
        registers, spills = r"\.vgpr_count: +(\d+)", r"\.private_segment_fixed_size: +(\d+)"
    else:
        log = run(compiler, f"-arch={case.target}", "-cubin", "-Xptxas=-v", *common)
        listing = run(disassembler, "--print-code", code)
        registers, spills = r"Used (\d+) registers", r"(\d+) bytes stack frame"
    return Kernel("default", listing, number(registers, log), number(spills, log))


def compile_case(case: Case) -> Kernel:
    compiler = os.environ.get("HEDDLE_AMD_CLANG" if case.amd else "HEDDLE_NVCC")
    if compiler is None:
        raise unittest.SkipTest(f"heddle was built without {'HIP' if case.amd else 'CUDA'}")
    disassembler = tool("llvm-objdump" if case.amd else "nvdisasm", compiler)
    with tempfile.TemporaryDirectory() as folder:
        if case.caller == "runtime":
            return emit(case, Path(folder))
        return instantiate(case, compiler, disassembler, Path(folder))
