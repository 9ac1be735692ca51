"""tidy.py BUILD FILE... runs clang-tidy on the files, with the flags of that build.

A source is checked once, though the build may compile it for many targets. A header is checked
through the sources that include it, and the vendors' launch headers by a pass for each GPU toolkit.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"
ARCH = INCLUDE / "heddle" / "arch"

Job = tuple[Path, list[str]]


def host_flags(build: Path) -> dict[Path, list[str]]:
    """The flags with which the build first compiles each source."""
    flags: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags.setdefault(Path(entry["file"]).resolve(), words[1 : words.index("-o")])
    return flags


def device_jobs(build: Path) -> list[Job]:
    cache = dict(re.findall(r"^(\w+):\w+=(/.*)$", (build / "CMakeCache.txt").read_text(), re.M))
    toolkits: dict[str, list[str]] = {}
    if cuda := cache.get("CUDAToolkit_BIN_DIR"):
        toolkits["sm_90a"] = ["-xcuda", f"--cuda-path={cuda}/..", "-Wno-unknown-cuda-version"]
    if amd := cache.get("HEDDLE_AMD_PREFIX"):
        config = Path(amd) / "hip.cfg"
        flags = ["-xhip", f"--config={config}" if config.exists() else f"--rocm-path={amd}"]
        toolkits |= {"gfx942": flags, "gfx1100": flags}
    shared = ["-std=c++20", f"-I{INCLUDE}", "--offload-device-only"]
    return [
        (
            ARCH / "launch.hpp",
            [*flags, *shared, f"--offload-arch={target}", f"-DHEDDLE_BUILD_TARGET={target}"],
        )
        for target, flags in toolkits.items()
    ]


def passes(job: Job) -> bool:
    file, flags = job
    command = ["clang-tidy-22", "--quiet", str(file), "--", *flags, "-Wno-error"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    build = Path(sys.argv[1])
    files = [Path(name).resolve() for name in sys.argv[2:]]
    flags = host_flags(build)
    jobs = [(file, flags[file]) for file in files if file in flags]
    if any(file.is_relative_to(ARCH) for file in files):
        jobs += device_jobs(build)
    for file in files:
        if file.suffix != ".hpp" and file not in flags:
            print(f"not checked, as this build does not compile it: {file}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, jobs)).count(False)
    print(f"clang-tidy: {len(jobs)} checked, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
