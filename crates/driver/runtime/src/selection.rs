//! Which launches are checked, and what is kept for saving them.

use engine::Contents;
use parking_lot::Mutex;
use protocol::{Selection, Setup};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Selector {
    /// By name: whether the kernel passes the user's filters.
    kernels: FxHashMap<String, bool>,
    matching_launches: u64,
}

#[derive(Default)]
pub(crate) struct Captures {
    /// Room for the next launch's copies, whose pages are there already.
    pub spare: Vec<Contents>,
    /// How many the filters have chosen.
    pub chosen: u64,
}

/// Counts a launch of a kernel, and says whether it is to be checked.
pub(crate) fn admit(selector: &Mutex<Selector>, setup: Setup, kernel: &str) -> bool {
    let selection = &setup.settings.selection;
    if *selection == Selection::default() {
        return true;
    }
    let mut selector = selector.lock();
    let matches = || setup.sink.wants_kernel(kernel);
    if selection.by_name && !*selector.kernels.entry(kernel.to_owned()).or_insert_with(matches) {
        return false;
    }
    let position = selector.matching_launches.checked_sub(selection.skip);
    selector.matching_launches += 1;
    position.is_some_and(|position| selection.count.is_none_or(|count| position < count))
}
