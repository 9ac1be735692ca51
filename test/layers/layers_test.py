"""Each layer uses only those below it, and only arch/ knows a vendor."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["core", "descriptor", "arch", "thread", "block", "kernel", "op"]
FOR_EVERY_LAYER = "heddle/arch/compiler.hpp"

VENDOR_CODE = re.compile(
    r"^\s*#\s*(?:if|elif)\w*.*"
    r"|\b(?:asm|__asm__|threadIdx|blockIdx|blockDim|gridDim)\b"
    r"|\b__(?:device|host|global|shared)__\b"
    r"|\b__(?:builtin_amdgcn|nv|sync|shfl|cvta)\w*",
    re.MULTILINE,
)

# Each header's text without its comments, under the name by which it is included.
HEADERS = {
    path.relative_to(ROOT / folder).as_posix(): re.sub(r"//.*", "", path.read_text("utf-8"))
    for folder in ("include", "device")
    for path in (ROOT / folder).rglob("*.hpp")
}


def layer_of(header: str) -> str:
    return header.split("/")[1]


def includes_of(header: str) -> list[str]:
    return re.findall(r'^\s*#\s*include\s*["<](.+)[">]', HEADERS[header], re.MULTILINE)


def reached_from(headers: set[str]) -> set[str]:
    """Every file that a GPU's compiler reads for these headers."""
    found = headers | {
        included
        for header in headers & HEADERS.keys()
        for included in includes_of(header)
        if "/emulated/" not in included
    }
    return found if found == headers else reached_from(found)


class Layers(unittest.TestCase):
    def test_every_layer_has_headers_and_every_header_a_layer(self) -> None:
        self.assertEqual({layer_of(header) for header in HEADERS}, set(LAYERS))

    def test_no_layer_uses_a_higher_one_or_the_runtime(self) -> None:
        for header in HEADERS:
            allowed = LAYERS[: LAYERS.index(layer_of(header)) + 1]
            for included in includes_of(header):
                if included.endswith(".hpp") and included != FOR_EVERY_LAYER:
                    with self.subTest(f"{header} includes {included}"):
                        self.assertTrue(included in HEADERS and layer_of(included) in allowed)

    def test_kernels_need_no_standard_or_vendor_header(self) -> None:
        kernel_side = {header for header in HEADERS if layer_of(header) not in ("arch", "op")}
        reached = reached_from(kernel_side | {"heddle/arch/entry.hpp"})
        self.assertEqual(reached - HEADERS.keys(), set())

    def test_vendor_code_lies_in_arch_alone(self) -> None:
        for header, text in HEADERS.items():
            if layer_of(header) != "arch":
                with self.subTest(header):
                    self.assertEqual(VENDOR_CODE.findall(text), [])
