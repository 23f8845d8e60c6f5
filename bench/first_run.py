#!/usr/bin/env python3
"""Times the first run of long kernels with a cold cache, beside Intel's CPU runtime, and prints a table.

Fails when a result differs from that runtime's, or gpugrind reports a finding.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from long_kernels import SHAPES

HERE = Path(__file__).resolve().parent
LENGTHS = [500, 5000]
# Intel's runtime gets only the shorter kernels, and this many seconds for each.
PATIENCE = 10


def output_of(command: list[object], environment: dict[str, str], timeout: float | None = None) -> list[str]:
    words, environment = list(map(str, command)), os.environ | environment
    run = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=timeout, check=False)
    if run.returncode != 0 or "checked" in run.stderr and "0 errors, 0 warnings" not in run.stderr:
        sys.exit(f"{run.stderr[-2000:]}\n{' '.join(words)} failed")
    return run.stdout.split()


def measure(gpugrind: str, icpx: Path, builds: Path, rounds: int) -> tuple[list[str], list[list[str]]]:
    """The header and the rows of the table. Each time is the best of `rounds`."""
    prefix, host, esimd = icpx.parent.parent, builds / "first_run_host", builds / "esimd_slices"
    subprocess.run(["g++", "-O2", HERE / "first_run_host.cpp", "-lOpenCL", "-o", host], check=True)
    if not esimd.exists():
        flags = ["-fsycl", "-O2", "-w", f"-Wl,-rpath,{prefix / 'lib'}"]
        subprocess.run([icpx, *flags, HERE / "esimd_slices.cpp", "-o", esimd], check=True)
    intel = {"OCL_ICD_VENDORS": str(prefix / "etc/OpenCL/vendors"), "LD_LIBRARY_PATH": str(prefix / "lib")}

    with tempfile.TemporaryDirectory() as cache:

        def cold(*command: object) -> list[str]:
            for entry in Path(cache).glob("gpugrind/*/kernels/*"):
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            return output_of([gpugrind, *command], {"XDG_CACHE_HOME": cache})

        def peer(source: Path, checksum: str) -> str:
            try:
                runs = [output_of([host, source], intel, PATIENCE) for _ in range(rounds)]
            except subprocess.TimeoutExpired:
                return f"over {PATIENCE}"
            if runs[0][1] != checksum:
                sys.exit(f"{source.name}: the results differ")
            return f"{min(float(seconds) for seconds, _ in runs):.2f}"

        rows = []
        for shape in SHAPES:
            cells, own = [f"`{shape.__name__}`"], []
            for length in LENGTHS:
                source = builds / f"{shape.__name__}.cl"
                source.write_text(shape(length))
                runs = [cold(host, source) for _ in range(rounds)]
                cells += [peer(source, runs[0][1])] if length == LENGTHS[0] else []
                own.append(min(float(seconds) for seconds, _ in runs))
            rows.append([*cells, *(f"{seconds:.2f}" for seconds in own), f"{own[-1] / own[-2]:.1f}"])

        def whole_run() -> float:
            start = time.perf_counter()
            if cold(esimd) != ["32640"]:
                sys.exit("esimd_slices: wrong result")
            return time.perf_counter() - start

        rows.append(["`esimd_slices.cpp`", "", f"{min(whole_run() for _ in range(rounds)):.2f}", "", ""])
    header = [f"Intel, {LENGTHS[0]}", *(f"gpugrind, {length}" for length in LENGTHS)]
    return ["Seconds for so many steps", *header, "Growth"], rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gpugrind", type=Path, default=HERE.parent / "target/release/gpugrind")
    parser.add_argument("--icpx", type=Path, default=shutil.which("icpx"), help="default: the one on PATH")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if options.icpx is None:
        parser.error("no icpx on PATH: pass --icpx")
    with tempfile.TemporaryDirectory() as builds:
        header, rows = measure(str(options.gpugrind.resolve()), options.icpx.absolute(), Path(builds), options.rounds)
    for line in [header, ["---"] + ["---:"] * (len(header) - 1), *rows]:
        print(f"| {' | '.join(line)} |")


if __name__ == "__main__":
    main()
