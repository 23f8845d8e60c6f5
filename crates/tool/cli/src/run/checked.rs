//! What the launcher keeps of a process that has loaded the driver.

use std::collections::HashSet;

use report::{Frame, MemoryMap, Process, Symbolizer};

use super::process;

pub struct Checked {
    pub process: Process,
    pub map: MemoryMap,
    pub is_ahead_of_time: bool,
    /// The ids of those that it has had.
    pub findings: HashSet<String>,
}

/// What host stacks are looked up in.
pub struct Symbols<'a> {
    pub symbolizer: Symbolizer,
    /// Those of a saved launch. Its replay sends each as a stack of one number, which is the position here.
    pub saved: &'a [Vec<Frame>],
}

impl Checked {
    pub fn new(pid: u32) -> Checked {
        Checked {
            process: process::describe(pid),
            map: MemoryMap::default(),
            is_ahead_of_time: false,
            findings: HashSet::new(),
        }
    }

    pub fn frames(&mut self, symbols: &mut Symbols, stack: &[usize]) -> Vec<Frame> {
        if let [number] = stack
            && let Some(frames) = symbols.saved.get(*number)
        {
            return frames.clone();
        }
        if !stack.iter().all(|address| self.map.covers(*address)) && process::is_running(self.process.pid) {
            self.map = process::memory_map(self.process.pid);
        }
        symbols.symbolizer.frames(&self.map, stack)
    }
}
