#!/usr/bin/env python3
"""Checks that each floor of crates uses only those below it, and that a crate's modules depend one way.

A module depends on the modules that define what it names. Declaring a module, or handing on its items with `pub use`,
is no dependency. Paths are found by their spelling, so calls of methods are not seen.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FLOORS = ["base", "kernel", "engine", "driver", "tool"]

NOT_CODE = re.compile(r"""//[^\n]*|'(?:\\.|[^\\'])'|r#".*?"#|"(?:\\.|[^\\"])*"|pub\(in [\w:]+\)""", re.DOTALL)
TESTS = re.compile(r"^#\[cfg\(test\)\]\nmod \w+ \{.*", re.DOTALL | re.MULTILINE)
USE = re.compile(r"\b(pub(?:\(\w+\))? )?use ([^;]+);")
PATH = re.compile(r"(?<![\w:.])\w+(?:::\w+)+")

Name = tuple[str, ...]


def flattened(tree: str) -> Iterator[Name]:
    """The paths in the tree of a `use`."""
    prefixes: list[list[str]] = [[]]
    path: list[str] = []
    for token in re.findall(r"\w+|[{},]", re.sub(r" as \w+", "", tree)) + [","]:
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token not in ",}":
            path.append(token)
            continue
        elif path:
            yield tuple(prefixes[-1] + path)
        if token == "}":
            prefixes.pop()
        path = []


def dependencies(source: Path) -> dict[Name, set[Name]]:
    named: dict[Name, list[Name]] = {}
    imported: dict[Name, dict[str, Name]] = {}
    for file in source.rglob("*.rs"):
        parts = file.relative_to(source).with_suffix("").parts
        module = parts[:-1] if parts[-1] in ("lib", "main", "mod") else parts
        code = NOT_CODE.sub("", TESTS.sub("", file.read_text()))
        uses = [(public, path) for public, tree in USE.findall(code) for path in flattened(tree)]
        imported[module] = {path[-1]: path for _, path in uses}
        named[module] = [path for public, path in uses if not public]
        named[module] += [tuple(path.split("::")) for path in PATH.findall(USE.sub("", code))]

    def definer(module: Name, path: Name) -> Name | None:
        if path[0] not in ("crate", "super", "self") and (*module, path[0]) not in named:
            return None
        for part in path:
            if part in ("crate", "super"):
                module = module[:-1] if part == "super" else ()
            elif (*module, part) in named:
                module = (*module, part)
            elif part != "self":
                handed_on = imported.get(module, {}).get(part, ())
                return definer(module, handed_on) if len(handed_on) > 1 else module
        return module

    return {
        module: {found for path in paths if (found := definer(module, path)) not in (None, module) and found is not None}
        for module, paths in named.items()
    }


def circles(graph: dict[Name, set[Name]]) -> set[frozenset[Name]]:
    reach = {module: set(used) for module, used in graph.items()}
    for middle in graph:
        for reached in reach.values():
            if middle in reached:
                reached |= reach[middle]
    members = [module for module in graph if module in reach[module]]
    return {frozenset(other for other in members if other in reach[one] and one in reach[other]) for one in members}


def problems() -> Iterator[str]:
    workspace = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["dependencies"]
    floors = {name: Path(entry["path"]).parts[1] for name, entry in workspace.items() if "path" in entry}
    for manifest in sorted(ROOT.glob("crates/*/*/Cargo.toml")):
        crate, floor = manifest.parent.relative_to(ROOT), manifest.parent.parent.name
        for name in tomllib.loads(manifest.read_text()).get("dependencies", {}):
            if name in floors and FLOORS.index(floors[name]) > FLOORS.index(floor):
                yield f"{crate} uses {name}, which is on a floor above"
        for circle in circles(dependencies(manifest.parent / "src")):
            yield f"{crate} has a circle of imports: {', '.join(sorted('::'.join(it) or 'crate' for it in circle))}"


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or 0)
