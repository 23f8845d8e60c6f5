"""Prepares gdb for a program that runs on gpugrind's GPU."""

import contextlib
import json
import os
import struct

import gdb

# Parts of the paths of sources that are not the user's.
LIBRARIES: list[str] = json.loads(os.environ["GPUGRIND_GDB_LIBRARIES"])
STOPS: list[gdb.Breakpoint] = []
IDS = ("global_id", "local_id", "group_id")


def current_id(which: str) -> tuple[int, ...]:
    address = int(gdb.parse_and_eval("(unsigned long) &gpugrind_work_item"))
    return struct.unpack("3Q", bytes(gdb.selected_inferior().read_memory(address + 24 * IDS.index(which), 24)))


def is_in_kernel(frame: gdb.Frame) -> bool:
    source = frame.find_sal().symtab
    return source is not None and (source.objfile.filename or "").startswith("<in-memory")


def is_users(frame: gdb.Frame) -> bool:
    source = frame.find_sal().symtab
    return source is not None and not any(part in source.filename for part in LIBRARIES)


def work_item() -> str:
    ids = (f"{name.replace('_', ' ')} [{','.join(map(str, current_id(name)))}]" for name in IDS)
    return "work-item: " + ", ".join(ids)


class Id(gdb.Function):
    """One of the running work-item's ids along an axis, by default x, which is SYCL's last dimension."""

    def __init__(self, which: str) -> None:
        super().__init__(which)
        self.which = which

    def invoke(self, *axis: gdb.Value) -> int:
        return current_id(self.which)[int(axis[0]) if axis else 0]


class InfoWorkItem(gdb.Command):
    """Show the ids of the work-item that is running, as [x,y,z]."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        if not is_in_kernel(gdb.selected_frame()):
            raise gdb.GdbError("The selected frame is not in a kernel.")
        print(work_item())


def break_at_findings(event: gdb.NewObjFileEvent) -> None:
    if not STOPS and "gpugrind" in (event.new_objfile.filename or ""):
        with contextlib.suppress(gdb.error):
            gdb.parse_and_eval("&gpugrind_finding")
            STOPS.append(gdb.Breakpoint("gpugrind_finding", internal=True))
            STOPS[0].silent = True


def show_finding(event: gdb.StopEvent) -> None:
    if not isinstance(event, gdb.BreakpointEvent) or not any(stop in STOPS for stop in event.breakpoints):
        return
    frame: gdb.Frame | None = gdb.newest_frame()
    while frame is not None and not is_users(frame):
        frame = frame.older()
    print("Stopped at a finding.")
    if frame is not None:
        frame.select()
        if is_in_kernel(frame):
            print(work_item())
        gdb.execute("frame")


for name, value in json.loads(os.environ["GPUGRIND_GDB_ENVIRONMENT"]):
    gdb.execute(f"unset environment {name}" if value is None else f"set environment {name} = {value}")
for paths in json.loads(os.environ["GPUGRIND_GDB_SOURCES"]):
    # A line break would start another command.
    if all(path.isprintable() for path in paths):
        gdb.execute("set substitute-path " + " ".join(json.dumps(path, ensure_ascii=False) for path in paths))
for name in ("ENVIRONMENT", "LIBRARIES", "SCRIPT", "SOURCES"):
    gdb.execute(f"unset environment GPUGRIND_GDB_{name}")
gdb.execute("set breakpoint pending on")
gdb.execute("set print thread-events off")
# Most page faults are gpugrind's own. One that is a crash ends in a finding.
gdb.execute("handle SIGSEGV SIGBUS SIGFPE SIGILL SIGABRT nostop noprint pass", to_string=True)

gdb.events.new_objfile.connect(break_at_findings)
gdb.events.stop.connect(show_finding)
InfoWorkItem("info work-item", gdb.COMMAND_STATUS)
for name in IDS:
    Id(name)
