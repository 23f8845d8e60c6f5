"""Prints the licence notices of all that the executable holds: notices.py TOOLCHAIN"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHIPPED = ["gpugrind", "gpugrind-driver", "gpugrind-preload"]
NOTICE = re.compile(r"(un)?licen[sc]e|copying|copyright|notice", re.IGNORECASE)
FROM_TOOLCHAIN = {
    "LLVM": "share/licenses/llvmdev.txt",
    "clang, with its headers": "share/licenses/clangdev.txt",
    "libclc": "libclc/usr/share/doc/libclc-22/copyright",
    "zlib": "share/licenses/zlib.txt",
    "Zstandard": "share/licenses/zstd-static.txt",
    "GCC's libstdc++ and libgcc, under the GPL 3 with this exception": "share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION",
}


def cargo(*words: str) -> str:
    return subprocess.run(["cargo", *words, "--locked"], cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def crates() -> list[tuple[str, Path]]:
    """Each that is linked in and is not ours, with its licence, and where its source is."""
    roots = [f"--package={name}" for name in SHIPPED]
    tree = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", *roots)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(cargo("metadata", "--format-version=1", "--filter-platform=x86_64-unknown-linux-gnu"))
    return [
        (f"{crate['name']} {crate['version']} ({crate['license']})", Path(crate["manifest_path"]).parent)
        for crate in metadata["packages"]
        if crate["source"] and (crate["name"], "v" + crate["version"]) in linked
    ]


def main(toolchain: Path) -> None:
    users: defaultdict[str, list[str]] = defaultdict(list)
    for name, file in FROM_TOOLCHAIN.items():
        users[(toolchain / file).read_text()].append(name)
    without_text = "These come without the text of their licence, which is named with each.\n"
    users[without_text].append("Rust's standard library (MIT OR Apache-2.0)")
    for name, source in crates():
        files = sorted(file for file in source.rglob("*") if NOTICE.match(file.name) and file.is_file())
        for text in dict.fromkeys(file.read_text(errors="replace") for file in files) or [without_text]:
            users[text].append(name)
    print("gpugrind holds the software of others, under these terms.")
    for text, names in users.items():
        print("", "=" * 100, *names, "=" * 100, "", text.strip("\n"), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
