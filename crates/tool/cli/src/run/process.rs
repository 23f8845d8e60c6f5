//! What `/proc` says about the checked processes.

use std::fs;

use report::{MemoryMap, Process};

fn read(pid: u32, file: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default()).into_owned()
}

pub fn describe(pid: u32) -> Process {
    let environment = read(pid, "environ");
    let value = |name| {
        environment.split('\0').find_map(|variable| variable.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
    };
    let program = fs::read_link(format!("/proc/{pid}/exe")).map(|path| path.to_string_lossy().into_owned());
    let program = program.unwrap_or_else(|_| read(pid, "comm").trim_end().to_owned());
    Process { pid, program, rank: quirks::rank_variables().find_map(value) }
}

pub fn memory_map(pid: u32) -> MemoryMap {
    MemoryMap::parse(&read(pid, "maps"))
}

/// The parent of a process that is still running.
fn parent(pid: u32) -> Option<u32> {
    let status = read(pid, "stat");
    let mut fields = status.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|state| *state != "Z")?;
    fields.next()?.parse().ok()
}

pub fn is_running(pid: u32) -> bool {
    parent(pid).is_some()
}

pub fn is_descendant(pid: u32) -> bool {
    std::iter::successors(parent(pid), |pid| parent(*pid)).any(|pid| pid == std::process::id())
}

/// Kills a child of the launcher and all that it has started.
pub fn kill_tree(pid: u32) {
    sys::signal::send(pid, libc::SIGSTOP);
    let all = fs::read_dir("/proc").into_iter().flatten().flatten();
    let all = all.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    all.filter(|other| parent(*other) == Some(pid)).for_each(kill_tree);
    sys::signal::send(pid, libc::SIGKILL);
}
