//! Through which libraries a call was made.

use crate::row::{Habit, Row};
use crate::table::{LIBOMP, LIBOMPTARGET, TABLE};

/// The libraries on a stack of this process.
pub struct Caller {
    /// The row and the address of each frame that is not gpugrind's own, from the innermost outwards.
    frames: Vec<(Option<&'static Row>, usize)>,
}

fn function_at(address: usize) -> Option<String> {
    sys::library::code_at(address)?.1
}

impl Caller {
    /// Takes the loader's lock.
    pub fn of(stack: &[usize]) -> Caller {
        let libraries = sys::library::loaded();
        let row_at = |address: usize| {
            let library = libraries.iter().find(|library| library.addresses.contains(&address))?;
            TABLE.iter().find(|row| row.is_file(library.file_name()))
        };
        let others = stack.iter().copied().filter(|address| !sys::library::is_own(*address));
        Caller { frames: others.map(|address| (row_at(address), address)).collect() }
    }

    /// Whether any library on the stack has this habit.
    pub fn has(&self, habit: Habit) -> bool {
        self.frames.iter().filter_map(|(row, _)| *row).any(|row| row.habits.contains(&habit))
    }

    /// Whether the library that has called the API itself has this habit.
    pub fn itself_has(&self, habit: Habit) -> bool {
        let mut rows = self.frames.iter().map(|(row, _)| row.map_or(&[][..], |row| row.habits));
        rows.find(|habits| !habits.contains(&Habit::LoadsDrivers)).is_some_and(|habits| habits.contains(&habit))
    }

    fn frames_of(&self, library: &Row) -> impl DoubleEndedIterator<Item = usize> {
        let own = self.frames.iter().filter(|(row, _)| row.is_some_and(|row| row.files == library.files));
        own.map(|(_, address)| *address)
    }

    /// Whether the program has called one of OpenMP's routines that allocate on a device.
    pub fn allocates_by_routine(&self) -> bool {
        match self.frames_of(&LIBOMPTARGET).next_back().map(function_at) {
            Some(Some(function)) => crate::libomptarget::is_allocator(&function),
            // Most of them end in a jump and leave no frame. Otherwise only `nowait` does, which runs as a task.
            Some(None) => self.frames_of(&LIBOMP).next().is_none(),
            None => false,
        }
    }

    /// Whether this is a free that the program asked to follow a queue's commands.
    pub fn frees_in_queue_order(&self) -> bool {
        self.frames.iter().any(|&(row, address)| {
            let starts = row.map_or(&[][..], |row| row.queued_frees);
            !starts.is_empty()
                && function_at(address).is_some_and(|name| starts.iter().any(|start| name.starts_with(start)))
        })
    }
}
