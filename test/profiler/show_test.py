"""heddle-profiler show, against layouts that are worked out here."""

import itertools
import os
import random
import re
from pathlib import Path
from xml.etree import ElementTree

from profiler.program import ProfilerTest


def cells(panel, rows, columns):
    """The grid at the end of a panel's text, without its scales and notes."""
    lines = [line.split() for line in panel.splitlines() if line.startswith(" ")]
    return [line[-columns:] for line in lines[-rows:]]


def grid(rows, columns, cell):
    return [[str(cell(y, x)) for x in range(columns)] for y in range(rows)]


class ShowTest(ProfilerTest):
    def panels(self, arguments):
        return self.profile(f"show {arguments}").stdout.split("\n\n")[1:]

    def test_an_atom_of_nvidia(self):
        def lane_and_value(y, x):
            return f"{y % 8 * 4 + x % 8 // 2}:{x // 8 * 4 + y // 8 * 2 + x % 2}"

        a, b, c = self.panels("atom --target sm_90a")
        self.assertEqual(cells(a, 16, 16), grid(16, 16, lane_and_value))
        self.assertIn("shared memory", b)
        self.assertEqual(cells(c, 16, 8), grid(16, 8, lane_and_value))

    def test_an_atom_of_amd_whose_lanes_hold_copies(self):
        a, b, c = self.panels("atom --target gfx1101 --dtype bf16")
        for operand in (a, b):
            self.assertEqual(cells(operand, 16, 16), grid(16, 16, lambda y, x: f"{y}:{x}"))
            self.assertIn("0:0 is in lanes 0, 16.", operand)
        self.assertEqual(cells(c, 16, 16), grid(16, 16, lambda y, x: f"{x % 2 * 16 + y}:{x // 2}"))

    def test_a_tile_has_the_swizzle_of_128_bytes(self):
        matrix, memory = self.panels("tile --target sm_90a --dtype f32")
        self.assertEqual(cells(matrix, 16, 8), grid(16, 8, lambda y, x: 4 * (x ^ y % 8)))
        self.assertEqual(cells(memory, 16, 8), grid(16, 8, lambda y, x: f"{y},{4 * (x ^ y % 8)}"))

    def test_the_matrices_of_every_pass_multiply_the_same_terms(self):
        """A term is the offsets in x, w and y that a convolution brings together."""
        draw = random.Random(os.environ.get("HEDDLE_TEST_SEED", "0")).randint
        for _ in range(12):
            c, k, taps = draw(1, 3), draw(1, 3), draw(1, 3)
            pad, stride, dilation = draw(0, 2), draw(1, 2), draw(1, 2)
            h, w = draw(5, 6), draw(5, 7)
            p, q = ((side + 2 * pad - (taps - 1) * dilation - 1) // stride + 1 for side in (h, w))
            expected = []
            for f, e, i, j, r, s in itertools.product(*map(range, (k, c, p, q, taps, taps))):
                y, x = i * stride + r * dilation - pad, j * stride + s * dilation - pad
                if 0 <= y < h and 0 <= x < w:
                    tap = ((f * c + e) * taps + r) * taps + s
                    expected.append(((e * h + y) * w + x, tap, (f * p + i) * q + j))
            problem = (
                f"conv --input 1,{c},{h},{w} --filter {k},{taps},{taps} --pad {pad} --rows 200 "
                f"--stride {stride} --dilation {dilation} --layout nchw"
            )
            for direction in ("fwd", "dgrad", "wgrad"):
                with self.subTest(problem, direction=direction):
                    terms = self.terms(self.panels(f"{problem} --pass {direction}"))
                    self.assertEqual(sorted(terms), sorted(expected))

    def terms(self, panels):
        for first in range(0, len(panels), 3):
            matrices, tensors = {}, {}
            for panel in panels[first : first + 3]:
                kind, tensor, *size = re.search(r"the (\w+) of (.), (\d+) x (\d+)", panel).groups()
                matrices[kind], tensors[kind] = cells(panel, *map(int, size)), tensor
            for patch, pixel in zip(matrices["patches"], matrices["pixels"], strict=False):
                for weights, output in zip(matrices["filters"], pixel, strict=True):
                    for element, weight in zip(patch, weights, strict=True):
                        found = {
                            tensors["patches"]: element,
                            "w": weight,
                            tensors["pixels"]: output,
                        }
                        if element != ".":
                            yield tuple(int(found[name]) for name in "xwy")

    def test_only_a_terminal_gets_colour_and_its_width(self):
        command = "show conv --input 1,4,4,4 --filter 2,3,3"
        self.assertNotIn("\x1b", self.profile(command).stdout)
        self.assertIn("\x1b[", self.on_terminal(command))
        plain = self.on_terminal(command, no_color="1")
        self.assertNotIn("\x1b", plain)
        self.assertLessEqual(max(map(len, plain.splitlines()[1:])), 60)

    def test_the_manuals_picture_is_what_its_command_draws(self):
        docs = Path(__file__).parents[2] / "docs"
        self.profile(re.search(r"show .* --svg conv.svg", (docs / "profiler.md").read_text())[0])
        self.assertEqual((docs / "conv.svg").read_text(), (self.folder / "conv.svg").read_text())

    def test_svg_has_the_same_cells(self):
        self.assertEqual(
            self.profile("show conv --input 1,1,3 --filter 1,3 --svg a.svg").stdout, ""
        )
        words = "".join(ElementTree.parse(self.folder / "a.svg").getroot().itertext()).split()
        self.assertIn("00012", words)

    def test_a_bad_request_is_named_and_keeps_the_earlier_picture(self):
        (self.folder / "old.svg").write_text("old")
        for arguments, message in {
            "": "atom, tile or conv",
            "atom --target sm_80 --dtype e4m3": "sm_80 has no atom for e4m3",
            "atom --target gfx942 --atom wmma": "no wmma atom",
            "atom --dtype i32": "no atom for i32",
            "atom --target sm_75 --sparse": "no 2:4 atom",
            "atom --target sm_80 --side 32": "--side",
            "atom --csv out.csv": "takes no --csv",
            "tile --columns 12": "a multiple of 8",
            "tile --rows 99999999999": "--rows",
            "conv --input 1,4,4 --filter 4,9": "filter",
            "conv --input 1,4,4 --filter 4,1 --layout nchw4": "nhwc",
            "conv --input 1,4,4 --filter 4,1 --rows 0": "1 to 1024 rows",
        }.items():
            with self.subTest(arguments):
                self.assertIn(message, self.profile(f"show {arguments} --svg old.svg", 2).stderr)
                self.assertEqual((self.folder / "old.svg").read_text(), "old")
