//! Through which libraries a call was made.

use crate::questions::has_habit;
use crate::row::Habit;
use crate::table::TABLE;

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

    /// Whether this is a free that the program asked to follow a queue's commands.
    pub fn frees_in_queue_order(&self) -> bool {
        self.frames.iter().any(|(file, function)| {
            let mut starts = TABLE.iter().filter(|row| row.is_file(file)).flat_map(|row| row.queued_frees);
            function.as_ref().is_some_and(|function| starts.any(|start| function.starts_with(start)))
        })
    }
}
