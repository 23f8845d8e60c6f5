#!/usr/bin/env python3
"""Writes long kernels of several shapes for first_run_host.cpp: `long_kernels.py SHAPE STEPS` prints one."""

import sys
from collections.abc import Callable


def kernel(steps: int, step: Callable[[int], str], before: str = "", after: str = "", name: str = "k") -> str:
    body = "".join(f"  {step(i)}\n" for i in range(steps))
    return (
        f"kernel void {name}(global const uint* a, global uint* out) {{\n"
        f"  uint g = get_global_id(0), l = get_local_id(0), h = g;\n  {before}\n{body}  {after}\n  out[g] += h;\n}}\n"
    )


def straight(steps: int) -> str:
    return kernel(steps, lambda i: f"h = h * 4099u + a[g + {i}];")


def gathers(steps: int) -> str:
    return kernel(steps, lambda i: f"h = h * 4099u + a[(h >> 9) + {i} & 65535];")


def stores(steps: int) -> str:
    return kernel(steps, lambda i: f"out[g + {256 * (1 + i % 255)}] = h = h * 4099u + a[g + {i}];")


def arithmetic(steps: int) -> str:
    """Signed sums, shifts and divisions, each of which has a check."""
    step = "s = ((s & 1023) * {0} + t << (t & 3)) / (t & 7 | 1); t = (t + s & 4095) - {0};"
    return kernel(steps, lambda i: step.format(i % 97 + 3), "int s = a[g] & 255, t = l;", "h = s;")


def branches(steps: int) -> str:
    return kernel(steps, lambda i: f"if (h >> {i % 13} & 1) h = h * 4099u + a[g + {i}]; else h ^= h >> 3;")


def exits(steps: int) -> str:
    return kernel(steps, lambda i: f"h = h * 4099u + a[g + {i}]; if (h % 65536 == {i}) return;")


def cases(steps: int) -> str:
    before = f"for (int turn = 0; turn < 8; turn++) switch (h % {steps}) {{"
    return kernel(steps, lambda i: f"case {i}: h = h * {2 * i + 3}u + a[g + {i}]; break;", before, "}")


def loops(steps: int) -> str:
    return kernel(steps, lambda i: f"for (uint j = h & 3; j < 5; j++) h = h * 4099u + a[g + j + {i}];")


def barriers(steps: int) -> str:
    fence = "barrier(CLK_LOCAL_MEM_FENCE);"
    step = "t[l] = h; {fence} h = h * 4099u + (t[l + {i} & 63] >> 3); {fence}"
    return kernel(steps, lambda i: step.format(i=i, fence=fence), "local uint t[64];")


def private(steps: int) -> str:
    before = "uint p[256]; for (int j = 0; j < 256; j++) p[j] = a[g + j];"
    return kernel(steps, lambda i: f"p[h + {i} & 255] += h; h = h * 4099u + p[{i % 256}];", before)


def registers(steps: int) -> str:
    """Many values that are live across branches."""
    before = "uint p[64]; " + " ".join(f"p[{j}] = a[g + {j}];" for j in range(64))
    step = "if (p[{0}] < p[{1}]) {{ h = p[{0}]; p[{0}] = p[{1}] * 4099u; p[{1}] = h + 1; }}"
    after = " ".join(f"h = h * 31 + p[{j}];" for j in range(64))
    return kernel(steps, lambda i: step.format(i % 64, (i * 7 + 1) % 64), before, after)


def kernels(steps: int) -> str:
    """Many short kernels in one program."""
    short = lambda number: kernel(10, lambda i: f"h = h * 4099u + a[g + {number + i}];", name=f"k{number}")
    return "".join(map(short, range(steps // 10)))


SHAPES = [straight, gathers, stores, arithmetic, branches, exits, cases, loops, barriers, private, registers, kernels]

if __name__ == "__main__":
    print({shape.__name__: shape for shape in SHAPES}[sys.argv[1]](int(sys.argv[2])))
