//! Through which libraries a call was made.

use crate::questions::has_habit;
use crate::row::Habit;
use crate::table::{LIBOMP, LIBOMPTARGET, TABLE};

/// The libraries on a stack of this process.
pub struct Caller {
    /// The file and the exported function of each frame.
    frames: Vec<(String, Option<String>)>,
}

impl Caller {
    /// Looks return addresses up, which is slow and takes the loader's lock.
    pub fn of(stack: &[usize]) -> Caller {
        Caller { frames: stack.iter().filter_map(|address| sys::library::code_at(*address)).collect() }
    }

    /// Whether any library on the stack has this habit.
    pub fn has(&self, habit: Habit) -> bool {
        self.frames.iter().any(|(file, _)| has_habit(file, habit))
    }

    /// Whether the program has called one of OpenMP's routines that allocate on a device.
    pub fn allocates_by_routine(&self) -> bool {
        match self.frames.iter().rfind(|(file, _)| LIBOMPTARGET.is_file(file)) {
            Some((_, Some(function))) => crate::libomptarget::is_allocator(function),
            // Most of them end in a jump and leave no frame. Otherwise only `nowait` does, which runs as a task.
            Some((_, None)) => !self.frames.iter().any(|(file, _)| LIBOMP.is_file(file)),
            None => false,
        }
    }

    /// Whether this is a free that the program asked to follow a queue's commands.
    pub fn frees_in_queue_order(&self) -> bool {
        self.frames.iter().any(|(file, function)| {
            let mut starts = TABLE.iter().filter(|row| row.is_file(file)).flat_map(|row| row.queued_frees);
            function.as_ref().is_some_and(|function| starts.any(|start| function.starts_with(start)))
        })
    }
}
