//! The state of events that several processes see.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use sys::sharing::{SharedFile, SharedWords};

/// For each event: whether it is signalled, and when its command started and ended.
const WORDS: usize = 3;

/// A pool of such events. Its first word has the API's flags.
pub struct SharedEvents {
    pub(crate) file: SharedFile,
    words: Arc<SharedWords>,
}

impl SharedEvents {
    pub(crate) const LABEL: &str = "events";

    pub(crate) fn new(count: u32, flags: u32) -> io::Result<SharedEvents> {
        let bytes = (1 + count as usize * WORDS) * size_of::<u64>();
        let events = SharedEvents::in_file(SharedFile::new(SharedEvents::LABEL, bytes as u64)?)?;
        events.words[0].store(flags.into(), Ordering::Relaxed);
        Ok(events)
    }

    pub(crate) fn in_file(file: SharedFile) -> io::Result<SharedEvents> {
        Ok(SharedEvents { words: Arc::new(file.words()?), file })
    }

    /// How many events it has room for.
    pub fn count(&self) -> u32 {
        (self.words.len() / WORDS) as u32
    }

    /// Those that it was made with.
    pub fn flags(&self) -> u32 {
        self.words[0].load(Ordering::Relaxed) as u32
    }

    pub(super) fn flag(&self, index: u32) -> Flag {
        Flag(self.words.clone(), 1 + index as usize * WORDS)
    }
}

/// One event of a pool.
#[derive(Clone)]
pub(crate) struct Flag(Arc<SharedWords>, usize);

impl Flag {
    fn word(&self, index: usize) -> &AtomicU64 {
        &self.0[self.1 + index]
    }

    /// The start and the end of what has signalled it, if it is signalled.
    pub fn get(&self) -> Option<[u64; 2]> {
        (self.word(0).load(Ordering::Acquire) != 0).then(|| [1, 2].map(|at| self.word(at).load(Ordering::Relaxed)))
    }

    pub fn set(&self, [started, ended]: [u64; 2]) {
        self.word(1).store(started, Ordering::Relaxed);
        self.word(2).store(ended, Ordering::Relaxed);
        self.word(0).store(1, Ordering::Release);
    }

    pub fn clear(&self) {
        self.word(0).store(0, Ordering::Release);
    }
}

/// What an unfinished command has to do with such events.
#[derive(Default)]
pub(crate) struct Flags {
    /// Those that it still waits for, each with the place of the signal that stands for it among its waits.
    pub awaited: Vec<(Flag, usize)>,
    pub signalled: Option<Flag>,
    pub reset: Option<Flag>,
}

impl Flags {
    pub fn is_empty(&self) -> bool {
        self.awaited.is_empty() && self.signalled.is_none() && self.reset.is_none()
    }
}
