#!/usr/bin/env python3
"""Measures gpugrind beside its peers in one run, and prints the tables of docs/performance.md.

Fails when a result differs from that of Intel's CPU runtime or of nvcc, or gpugrind reports a finding.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from chart import bar_chart

HERE = Path(__file__).resolve().parent
INTEL = {"ONEAPI_DEVICE_SELECTOR": "opencl:cpu"}
PARTS = ["kernels", "overheads", "scaling", "checkers", "extras"]
GPU_PARTS = ["cuda", "cuda_checkers", "cuda_coverage", "advice"]
GPU_SCALE = 4096
CHECKS = ["memory", "all"]
SETS = ["core", "shapes", "sycl", "irregular", "updates"]
Times = dict[str, float]


@dataclass
class Contender:
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    may_warn: bool = False


@dataclass
class Run:
    seconds: float
    peak_megabytes: float
    output: str


def run(contender: Contender, *arguments: object, folder: str = ".") -> Run:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        command = [*contender.command, *map(str, arguments)]
        environment = os.environ | contender.environment
        child = subprocess.Popen(command, cwd=HERE / folder, env=environment, stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        errors.seek(0)
        log = errors.read()
        if status != 0 or "kernels checked" in log and "0 errors, 0 warnings" not in log and not contender.may_warn:
            sys.exit(f"{log[-2000:]}\n{' '.join(command)} failed")
        return Run(seconds, usage.ru_maxrss / 1024, output.read())


def kernel_times(contenders: dict[str, Contender], folder: str, rounds: int, *arguments: int) -> dict[str, Times]:
    """The contenders take turns, and each one's best time counts. The first gives the right results."""
    times: dict[str, Times] = {name: {} for name in contenders}
    checksums: Times = {}
    for _ in range(rounds):
        for name, contender in contenders.items():
            lines = map(str.split, run(contender, *arguments, folder=folder).output.splitlines())
            # Without repeats a smaller run comes first.
            for kernel, best, _, checksum in {words[0]: words for words in lines}.values():
                if not math.isclose(float(checksum), checksums.setdefault(kernel, float(checksum)), rel_tol=1e-4):
                    sys.exit(f"{kernel}: wrong result from {name}")
                times[name][kernel] = min(float(best), times[name].get(kernel, math.inf))
    return times


def mean_ratio(times: Times, baseline: Times) -> float:
    return statistics.geometric_mean(times[kernel] / baseline[kernel] for kernel in baseline)


def over_fastest(times: dict[str, Times], name: str, peers: Collection[str]) -> Times:
    return {kernel: own / min(times[peer][kernel] for peer in peers) for kernel, own in times[name].items()}


def summary(name: str, ratios: Times) -> list[str]:
    mean, worst = statistics.geometric_mean(ratios.values()), max(ratios, key=ratios.__getitem__)
    return [name, str(len(ratios)), f"**{mean:.2f}**", f"{ratios[worst]:.1f}, {worst}"]


def table(header: list[str], rows: list[list[str]]) -> None:
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows]
    print("".join(f"| {' | '.join(line)} |\n" for line in lines), flush=True)


@dataclass
class Bench:
    gpugrind: str
    icpx: Path
    pocl: str | None
    builds: Path
    rounds: int
    bars: dict[str, float] = field(default_factory=dict)

    def sycl(self, source: str, folder: str, *flags: str) -> str:
        program = self.builds / "".join([Path(source).stem, folder, *flags])
        if not program.exists():
            rpath = f"-Wl,-rpath,{self.icpx.parent.parent / 'lib'}"
            common = ["-fsycl", "-g", "-w", "-fp-model=precise", f"-I{HERE / folder}", rpath]
            subprocess.run([self.icpx, *common, *flags, HERE / source, "-o", program], check=True)
        return str(program)

    def opencl(self, folder: str) -> str:
        program = self.builds / f"opencl{folder}"
        if not program.exists():
            source = HERE / "opencl_host.cpp"
            subprocess.run(["c++", "-O2", f"-I{HERE / folder}", source, "-lOpenCL", "-o", program], check=True)
        return str(program)

    def nvcc(self, folder: str) -> str:
        program = self.builds / f"cuda{folder}"
        if not program.exists():
            flags = ["-O3", "-std=c++17", "-lineinfo", "-arch=native", f"-I{HERE / folder}"]
            subprocess.run(["nvcc", *flags, HERE / "cuda_host.cu", "-o", program], check=True)
        return str(program)

    def ours(self, program: str, *options: str) -> Contender:
        return Contender([self.gpugrind, *options, program])

    def kernels(self) -> None:
        everything: dict[str, Times] = {}
        for folder in SETS:
            optimised = self.sycl("sycl_host.cpp", folder, "-O2")
            peers = {"Intel": Contender([optimised], INTEL)}
            if self.pocl and folder != "sycl":
                peers["PoCL"] = Contender([self.opencl(folder)], {"OCL_ICD_VENDORS": self.pocl})
            ours = {f"`{checks}`": self.ours(optimised, f"--checks={checks}") for checks in CHECKS}
            ours["`all`, `-O0`"] = self.ours(self.sycl("sycl_host.cpp", folder, "-O0"))
            times = kernel_times(peers | ours, folder, self.rounds, 256)
            ratios = {name: over_fastest(times, name, peers) for name in ours}
            if folder != "sycl":
                fresh = kernel_times(peers | {"ours": ours["`all`"]}, folder, self.rounds, 256, 0)
                ratios["`all`, new arguments"] = over_fastest(fresh, "ours", peers)
            rows = [
                [kernel, *(f"{times[peer][kernel] * 1e3:.1f}" for peer in peers)]
                + [f"{own[kernel]:.2f}" for own in ratios.values()]
                for kernel in times["Intel"]
            ]
            means = [f"**{statistics.geometric_mean(own.values()):.2f}**" for own in ratios.values()]
            rows.append(["geometric mean", *[""] * len(peers), *means])
            table([f"`bench/{folder}`", *(f"{peer}, ms" for peer in peers), *ratios], rows)
            for name, own in ratios.items():
                everything.setdefault(name, {}).update(own)
        table(["All sets", "Kernels", "Geometric mean", "Worst"], [summary(*pair) for pair in everything.items()])

    def overheads(self) -> None:
        program = self.sycl("overheads.cpp", "core", "-O0")
        cases = {
            "a small `-g -O0` program, cold kernel cache": "start",
            "the same, warm kernel cache": "start",
            "100,000 launches, each waited for": "waited",
            "100,000 launches, then one wait": "queued",
            "100,000 allocations and frees": "allocations",
        }
        with tempfile.TemporaryDirectory() as cache:
            ours = Contender([self.gpugrind, program], {"XDG_CACHE_HOME": cache})
            run(ours, "start")
            rows = []
            for title, case in cases.items():
                pairs = []
                for _ in range(self.rounds):
                    for entry in Path(cache).glob("gpugrind/*/kernels/*") if "cold" in title else []:
                        entry.unlink()
                    pairs.append((run(Contender([program], INTEL), case), run(ours, case)))
                intel, own = (min(runs, key=lambda one: one.seconds) for runs in zip(*pairs))
                both = [f"{one.seconds:.2f} s, {one.peak_megabytes:.0f} MB" for one in (intel, own)]
                rows.append([title, *both, f"{own.seconds / intel.seconds:.2f}"])
        table(["From start to exit", "Intel", "gpugrind", "Ratio of times"], rows)

    def scaling(self) -> None:
        program = self.sycl("sycl_host.cpp", "core", "-O2")
        rows = []
        for name, contender in {"Intel": Contender([program], INTEL), "gpugrind": self.ours(program)}.items():
            run(contender, 128, 1)
            runs = [run(contender, scale, 2) for scale in (128, 1280)]
            totals = [sum(float(line.split()[1]) for line in one.output.splitlines()) for one in runs]
            rows.append([name, *(f"{t * 1e3:.0f} ms, {one.peak_megabytes:.0f} MB" for t, one in zip(totals, runs))])
        table(["All core kernels", "Scale 128", "Scale 1280"], rows)
        threads = {str(count): self.ours(program, f"--num-threads={count}") for count in (1, 2)}
        times = kernel_times(threads, "core", self.rounds, 256)
        bound = ["matmul_tiled", "mandelbrot", "nbody", "transcendental"]
        table(["Speed-up", *bound], [["two threads", *(f"{times['1'][k] / times['2'][k]:.2f}" for k in bound)]])

    def checkers(self) -> None:
        """At a small scale, since some are very slow."""
        program = self.sycl("sycl_host.cpp", "core", "-O2")
        checkers = {"Intel": Contender([program], INTEL), "gpugrind, every check": self.ours(program)}
        for name in ["Address", "Memory", "Thread"]:
            sanitized = self.sycl("sycl_host.cpp", "core", "-O2", "-Xarch_device", f"-fsanitize={name.lower()}")
            checkers[f"DPC++ {name}Sanitizer"] = Contender([sanitized], INTEL)
        times = kernel_times(checkers, "core", 1, 16, 3)
        if shutil.which("oclgrind"):
            oclgrind = Contender(["oclgrind", self.opencl("core")])
            times |= kernel_times({"Oclgrind, memory only": oclgrind}, "core", 1, 16, 0)
        baseline = times.pop("Intel")
        self.bars = {name: mean_ratio(own, baseline) for name, own in times.items()}
        table(["Checker", "Times Intel's unchecked runtime"], [[name, f"{x:.1f}"] for name, x in self.bars.items()])

    def extras(self) -> None:
        """What coverage, efficiency and capture add, in the kernels and from start to exit."""
        with tempfile.TemporaryDirectory() as scratch:
            options = {
                "`--coverage`": f"--coverage={scratch}/k.info",
                "`--checks=all,efficiency`": "--checks=all,efficiency",
                "`--capture`": f"--capture={scratch}",
            }
            ratios: dict[str, Times] = {name: {} for name in options}
            walls: dict[str, Times] = {name: {} for name in options}
            for folder, level in [*((folder, "-O2") for folder in SETS), ("core", "-O0")]:
                program = self.sycl("sycl_host.cpp", folder, level)
                ours = {"plain": self.ours(program)} | {name: self.ours(program, it) for name, it in options.items()}
                ours["`--checks=all,efficiency`"].may_warn = True
                times = kernel_times(ours, folder, self.rounds, 256)
                wall = {name: run(one, 256, folder=folder).seconds for name, one in ours.items()}
                for name in options:
                    ratios[name] |= {f"{k} {level}": x for k, x in over_fastest(times, name, ["plain"]).items()}
                    walls[name][f"{folder} {level}"] = wall[name] / wall["plain"]
        table(["Kernel time", "Kernels", "Geometric mean", "Worst"], [summary(*pair) for pair in ratios.items()])
        table(["Start to exit", "Programs", "Geometric mean", "Worst"], [summary(*pair) for pair in walls.items()])

    def advice(self) -> None:
        """Fails unless each naive kernel has a finding, and its twin has none of that kind and computes the same."""
        with tempfile.NamedTemporaryFile("r") as saved:
            program = self.sycl("sycl_host.cpp", "advice", "-O2")
            judge = self.ours(program, "--checks=efficiency", f"--json={saved.name}")
            judge.may_warn = True
            run(judge, 16, 1, folder="advice")
            findings = [json.loads(line) for line in Path(saved.name).read_text().splitlines()]
        lines = map(str.split, run(Contender([self.nvcc("advice")]), GPU_SCALE, 20).output.splitlines())
        results = {name: (float(best), checksum) for name, best, _, checksum in lines}

        def kinds(kernel: str) -> set[str]:
            return {f"`{it['kind']}`" for it in findings if kernel in json.dumps(it["stacks"][0])}

        rows = []
        for name in [name.removesuffix("_naive") for name in results if name.endswith("_naive")]:
            (naive, checksum), (tuned, same) = results[f"{name}_naive"], results[f"{name}_tuned"]
            before, after = kinds(f"{name}_naive"), kinds(f"{name}_tuned")
            if not before or before & after or checksum != same:
                sys.exit(f"{name}: a wrong judgement or result")
            times = [f"{naive * 1e3:.2f}", f"{tuned * 1e3:.2f}", f"{naive / tuned:.1f}"]
            rows.append([name, *(", ".join(sorted(found)) or "none" for found in (before, after)), *times])
        table(["`bench/advice`", "Findings", "Of the twin", "Naive, ms", "Twin, ms", "Speed-up"], rows)

    def on_gpu(self, folder: str, others: dict[str, Contender]) -> None:
        program = self.sycl("sycl_host.cpp", folder, "-O2")
        ours = {f"`{checks}`": self.ours(program, "--engine=cuda", f"--checks={checks}") for checks in CHECKS}
        if folder == "core":
            shared = self.sycl("sycl_host.cpp", folder, "-O2", "-DSHARED_MEMORY")
            ours["`all`, shared memory"] = self.ours(shared, "--engine=cuda")
        times = kernel_times({"nvcc": Contender([self.nvcc(folder)])} | ours, folder, self.rounds, GPU_SCALE)
        times |= kernel_times(others, folder, 1, GPU_SCALE, 1)
        native = times.pop("nvcc")

        def figure(ratio: float) -> str:
            return f"{ratio:.2f}" if ratio < 10 else f"{ratio:,.0f}"

        rows = [
            [kernel, f"{seconds * 1e3:.2f}", *(figure(own[kernel] / seconds) for own in times.values())]
            for kernel, seconds in native.items()
        ]
        rows.append(["geometric mean", "", *(f"**{figure(mean_ratio(own, native))}**" for own in times.values())])
        table([f"`bench/{folder}`", "nvcc, ms", *times], rows)

    def cuda(self) -> None:
        for folder in SETS:
            if folder != "sycl":
                self.on_gpu(folder, {})

    def cuda_coverage(self) -> None:
        ratios: Times = {}
        with tempfile.NamedTemporaryFile() as counts:
            for folder in ["core", "shapes"]:
                program = self.sycl("sycl_host.cpp", folder, "-O2")
                options = {"plain": [], "covered": [f"--coverage={counts.name}"]}
                both = {name: self.ours(program, "--engine=cuda", *more) for name, more in options.items()}
                ratios |= over_fastest(kernel_times(both, folder, self.rounds, GPU_SCALE), "covered", ["plain"])
        table(["On the GPU", "Kernels", "Geometric mean", "Worst"], [summary("`--coverage`", ratios)])

    def cuda_checkers(self) -> None:
        tools = ["memcheck", "initcheck", "racecheck"]
        commands = {tool: ["compute-sanitizer", f"--tool={tool}", "--log-file=/dev/stderr"] for tool in tools}
        self.on_gpu("core", {tool: Contender([*command, self.nvcc("core")]) for tool, command in commands.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS + GPU_PARTS)}; default: those for the CPU")
    parser.add_argument("--gpugrind", type=Path, default=HERE.parent / "target/release/gpugrind")
    parser.add_argument("--icpx", type=Path, default=shutil.which("icpx"), help="default: the one on PATH")
    parser.add_argument("--pocl", help="PoCL's .icd file; without it Intel's runtime is the only peer")
    parser.add_argument("--builds", type=Path, help="keeps the built programs here, and uses those that are there")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="writes the checkers' table as an SVG file")
    options = parser.parse_args()
    if options.icpx is None:
        parser.error("no icpx on PATH: pass --icpx")
    if unknown := set(options.parts) - set(PARTS + GPU_PARTS):
        parser.error(f"no part is named {unknown.pop()}")
    with tempfile.TemporaryDirectory() as scratch:
        builds = (options.builds or Path(scratch)).resolve()
        builds.mkdir(parents=True, exist_ok=True)
        bench = Bench(str(options.gpugrind.resolve()), options.icpx.absolute(), options.pocl, builds, options.rounds)
        for part in options.parts or PARTS:
            getattr(bench, part)()
    if options.chart and bench.bars:
        options.chart.write_text(bar_chart("Kernel time, as a multiple of Intel's unchecked CPU runtime", bench.bars))


if __name__ == "__main__":
    main()
