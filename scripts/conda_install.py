"""Installs packages of conda-forge into a prefix, where there is no conda client: conda_install.py PREFIX SPEC..."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(prefix: str, *specs: str) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
    # The library's threads can crash an interpreter that is shutting down.
    os._exit(0)
