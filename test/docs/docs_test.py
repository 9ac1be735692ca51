"""The manual's code compiles or runs, and what it links to or names exists.

A block that is an excerpt of a file in example/ is tested by that example. For the others, the
names that they leave undefined are in the preludes, and the files in inputs/.
"""

import fnmatch
import importlib.util
import os
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from docs import pages

ROOT, PAGES = pages.ROOT, pages.PAGES
HERE = Path(__file__).parent
BUILD = Path(os.environ["HEDDLE_BUILD_DIR"])
BLOCKS = [block for page in PAGES for block in pages.blocks_of(page)]
FOLDERS = ["cmake", "device", "docs", "example", "host", "include", "profiler", "scripts", "test"]


def code(language):
    return [block for block in BLOCKS if block.language == language and not pages.is_excerpt(block)]


def needs(block):
    if re.search(r"\b(cupy|cuda)\b", block.text):
        return "gpu"
    return "torch" if "torch" in block.text else "numpy"


def requires(*modules):
    return unittest.skipUnless(all(map(importlib.util.find_spec, modules)), f"needs {modules}")


class TextTest(unittest.TestCase):
    def test_no_code_hides_under_another_label(self):
        for block in BLOCKS:
            with self.subTest(str(block)):
                self.assertIn(block.language, ("", "text", "json", "cmake", "cpp", "python"))
                if block.language not in ("cpp", "python"):
                    self.assertNotRegex(block.text, r"(?m)\);$|^#include|^import |\bheddle\.\w+\(")
        for page in PAGES:
            self.assertNotRegex(pages.prose_of(page), "```|~~~", page.name)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for link in pages.links_of(page):
                with self.subTest(page=page.name, link=link):
                    name, _, anchor = link.partition("#")
                    file = page.parent / name if name else page
                    self.assertTrue(file.exists())
                    if anchor:
                        self.assertIn(anchor, pages.anchors_of(file))

    def test_named_files_exist(self):
        """A name may leave out its first folders. A word in capitals stands for any."""
        files = [f"/{file.relative_to(ROOT)}" for f in FOLDERS for file in ROOT.glob(f"{f}/**/*")]
        files += [f"/{folder}" for folder in FOLDERS]
        lists = "".join(file.read_text() for file in ROOT.glob("*/CMakeLists.txt"))
        programs = re.findall(r"add_executable\(([\w-]+)", lists)
        in_a_folder = rf"(?:{'|'.join(FOLDERS)})/[\w./*-]*"
        source = r"[\w./*-]+\.hpp|[\w.*-]+/[\w./*-]+\.(?:cpp|cu|pyi?)"
        for page in PAGES:
            quoted = re.findall(r"`([^`]+)`", pages.prose_of(page))
            text = " ".join(quoted + [block.text for block in pages.blocks_of(page)])
            for name in re.findall(rf"(?<![\w./*-])({in_a_folder}|{source})(?![\w/])", text):
                with self.subTest(page=page.name, file=name):
                    pattern = re.sub(r"\b[A-Z]{3,}\b", "*", name.rstrip("/."))
                    self.assertTrue(fnmatch.filter(files, f"*/{pattern}"))
            for name in re.findall(r"\bbuild/bin/([\w-]+)", text):
                with self.subTest(page=page.name, program=name):
                    self.assertIn(name, programs)


class CodeTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "build").symlink_to(BUILD)
        for file in (*(ROOT / name for name in FOLDERS), *HERE.glob("inputs/*")):
            (self.folder / file.name).symlink_to(file)

    def call(self, *command, status=0):
        settings = {
            "HEDDLE_TARGET": "emu:sm_90a",
            "HEDDLE_TUNING_FILE": str(self.folder / "tuning.json"),
            "MYPYPATH": str(ROOT / "host" / "python"),
        }
        result = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout[:8000])
        return result.stdout

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def test_cpp_compiles(self):
        """Each block is the body of a function, and all share one pass over the headers."""
        includes, functions = '#include "prelude.hpp"\n', ""
        for index, block in enumerate(code("cpp")):
            includes += "".join(re.findall(r"(?m)^#include.*\n", block.text))
            body = re.sub(r"(?m)^#include.*", "", block.text)
            functions += f'void block{index}() {{\n#line {block.line} "{block.page}"\n{body}}}\n'
        self.assertTrue(functions)
        paths = [f"-I{ROOT / path}" for path in ("include", "device", "host/include", "host")]
        source = self.write("manual.cpp", includes + functions)
        self.call(
            os.environ["HEDDLE_CXX"], "-std=c++20", "-fsyntax-only", f"-I{HERE}", *paths, source
        )

    def test_what_g_plus_plus_builds_runs(self):
        scripts = [block.text for block in BLOCKS if block.text.startswith("g++ ")]
        self.assertTrue(scripts)
        for script in scripts:
            self.call("bash", "-ec", script.replace("g++", os.environ["HEDDLE_CXX"], 1))

    def run_python(self, library, prelude):
        blocks = [block for block in code("python") if needs(block) == library]
        self.assertTrue(blocks)
        for block in blocks:
            with self.subTest(str(block)):
                source = (HERE / prelude).read_text() + block.text
                self.call(sys.executable, self.write("block.py", source))

    @requires("heddle", "ml_dtypes")
    def test_numpy_runs_on_the_emulator(self):
        self.run_python("numpy", "prelude.py")

    @requires("heddle", "torch")
    def test_pytorch_runs_on_the_emulator(self):
        self.run_python("torch", "prelude_torch.py")

    @requires("mypy")
    def test_python_for_pytorch_or_a_gpu_agrees_with_the_stubs(self):
        """Its arrays may be anything; heddle's names and keywords are checked."""
        files = [
            self.write(f"{block.page.stem}_{block.line}.py", f"import heddle\n{block.text}")
            for block in code("python")
            if needs(block) != "numpy"
        ]
        lenient = ["--no-site-packages", "--ignore-missing-imports", "--follow-imports=silent"]
        lenient += ["--disable-error-code=name-defined", "--check-untyped-defs"]
        self.call(sys.executable, "-m", "mypy", *lenient, *files)

    def test_the_profiler_takes_each_command(self):
        commands = [(block, words) for block in BLOCKS for words in pages.commands_of(block)]
        self.assertTrue(commands)
        for block, words in commands:
            with self.subTest(str(block), command=shlex.join(words)):
                problem = {"gemm", "conv", "einsum", "permute", "suite"} & set(words[:1])
                if problem and not any("emu:" in word for word in words):
                    self.plan(words)
                else:
                    self.call(BUILD / "bin" / "heddle-profiler", *words)

    def plan(self, words):
        """A suite is planned line by line before any runs, so only the line added here may fail."""
        if "--emit" not in words:
            words = [re.sub(r"^(sm_|gfx)", r"emu:\1", word) for word in words]
        if words[0] != "suite":
            words = ["suite", self.write("command.txt", shlex.join(words))]
        last = self.write("last.txt", "gemm --m 1 --n 1 --k 1 --choice none")
        output = self.call(BUILD / "bin" / "heddle-profiler", *words, last, status=2)
        self.assertRegex(output, r"^heddle-profiler: last.txt:1: .*none")
