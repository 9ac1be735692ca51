"""Finds the main loop in a disassembled kernel of either vendor, and counts what it holds."""

import re
from collections import Counter
from dataclasses import dataclass

# Each pattern matches a whole opcode, of AMD or of NVIDIA.
MATRIX = r"v_mfma_.*|v_wmma_.*|[HI]G?MMA.*"
DOT = r"v_dot[24].*|v_(pk_|dual_)?fma(c|_mix)?_f32.*|FFMA2?"
GLOBAL_LOAD = r"(buffer|global|flat)_load.*|LDG(STS)?\..*|LD(\..*)?|UTMALDG.*"
WIDE_LOAD = r"(buffer|global)_load_(dwordx4|b128)|LDG.*\.128.*|UTMALDG.*"
SHARED_READ = r"ds_(read|load).*|LDS.*"
SHARED_WRITE = r"ds_(write|store).*|STS.*"
DIVISION = r"v_(s_)?rcp.*|v_div.*|[sv]_mul_hi.*|MUFU\.RCP.*|U?IMAD\.HI.*|CALL.*|s_swappc.*"
SCRATCH = r"scratch_.*|(LDL|STL).*"
# A spilled scalar, or a buffer descriptor that the compiler cannot prove the same in all lanes.
ONE_LANE = r"v_(read|write|readfirst)lane.*"

LABEL = re.compile(r"(?:[0-9a-f]+ )?<(L\d+)>:|(\.L_x_\d+):")
AMD_LINE = re.compile(r"\t(\w+) *(.*?)\s*//.*")
NVIDIA_LINE = re.compile(r"\s+/\*[0-9a-f]+\*/\s+(?:@!?\w+ +)?([\w.]+) *(.*?) *;.*")
# ptxas writes a long jump as a call of a label.
BRANCH = re.compile(r"s_c?branch.*|BRA.*|CALL.*")
DESTINATION = re.compile(r"\.L_x_\d+|\bL\d+")


@dataclass(frozen=True)
class Instruction:
    opcode: str
    operands: str

    def is_a(self, kind: str) -> bool:
        return re.fullmatch(kind, self.opcode) is not None


Code = list[Instruction]


def count(code: Code, kind: str) -> int:
    return sum(instruction.is_a(kind) for instruction in code)


def opcodes(code: Code, kind: str = ".*") -> Counter[str]:
    return Counter(instruction.opcode for instruction in code if instruction.is_a(kind))


def parse(listing: str) -> tuple[Code, list[Code]]:
    """The kernel and its loops, shortest first. A loop runs from a label to a branch back to it."""
    code: Code = []
    labels: dict[str, int] = {}
    loops: list[Code] = []
    for line in listing.splitlines():
        if "@!PT" in line:  # never runs
            continue
        if label := LABEL.fullmatch(line):
            labels[label[1] or label[2]] = len(code)
        elif parts := AMD_LINE.fullmatch(line) or NVIDIA_LINE.fullmatch(line):
            opcode, operands = parts.groups()
            destination = BRANCH.fullmatch(opcode) and DESTINATION.search(operands)
            code.append(Instruction("branch" if destination else opcode, operands))
            if destination and destination[0] in labels:
                loops.append(code[labels[destination[0]] :])
    return code, sorted(loops, key=len)


def innermost(loops: list[Code], *kinds: str) -> Code:
    """The shortest loop that holds every one of the kinds; empty if there is none."""
    return next((loop for loop in loops if all(count(loop, kind) for kind in kinds)), [])


def multiplies(code: Code) -> int:
    """A 32x32 MFMA counts as two of 16x16."""
    return count(code, f"{MATRIX}|{DOT}") + count(code, r"v_mfma_f32_32x32.*")


def others_per_multiply(loop: Code) -> float:
    return (len(loop) - count(loop, f"{MATRIX}|{DOT}")) / multiplies(loop)


def shortest_flight(loop: Code) -> float:
    """On AMD, the least part of the loop's multiplies that lies between a load and its wait.

    Loads complete in order, and a wait names how many of them may stay in flight.
    """
    done = 0
    in_flight: list[int] = []
    flights = []
    for instruction in loop * 3:
        done += multiplies([instruction])
        if instruction.is_a(GLOBAL_LOAD):
            in_flight.append(done)
        wait = re.search(r"vmcnt\((\d+)\)", instruction.operands)
        allowed = int(wait[1]) if wait else len(in_flight)
        if instruction.is_a(r"s_wait_loadcnt(_dscnt)?"):
            allowed = int(instruction.operands, 0) >> (8 if "dscnt" in instruction.opcode else 0)
        while len(in_flight) > allowed:
            flights.append(done - in_flight.pop(0))
    return min(flights) / multiplies(loop)
