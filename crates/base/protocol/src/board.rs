//! Memory that all processes of a run share with the launcher. Once it is mapped it needs no descriptor.
//!
//! It has the counts of launches, a mailbox for a process that cannot reach the socket, and the counters of
//! `--coverage`. The launcher looks into the mailbox from time to time. A sender takes it by writing its id there,
//! posts its message by writing the length, and waits for the answer to replace that.

use std::fs::File;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use sys::mapping::Bytes;

/// How launches are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Count {
    /// Those that have started with their checks.
    Checked,
    /// Those that have been submitted, and whose findings have not all been made yet.
    Owed,
}

/// The words after the counts.
const LAUNCHER: usize = 2;
const SENDER: usize = 3;
const LENGTH: usize = 4;
const COUNTERS_TAKEN: usize = 5;
/// Where the message starts.
const TEXT: usize = 64;
/// The word of the first counter. Only those that are taken have pages.
const COUNTERS: usize = (TEXT + Board::LARGEST_MESSAGE) / 8;
const MOST_COUNTERS: usize = 1 << 25;
/// As the length, plus the answer.
const ANSWERED: u64 = 1 << 62;

/// A crash while a thread has the mailbox must not wait for that thread for ever.
const PATIENCE: Duration = Duration::from_secs(60);

/// A view of it.
#[derive(Clone, Copy, Debug)]
pub struct Board(Bytes);

impl Board {
    /// The most bytes that a message has.
    pub const LARGEST_MESSAGE: usize = 16 << 20;

    /// Makes an empty file one, with this process as the launcher. Under a limit on file size it is smaller.
    pub fn create(file: &File, has_counters: bool) -> io::Result<Board> {
        let limit = rustix::process::getrlimit(rustix::process::Resource::Fsize).current.unwrap_or(u64::MAX);
        file.set_len(limit.clamp(TEXT as u64, 8 * (COUNTERS + usize::from(has_counters) * MOST_COUNTERS) as u64))?;
        Board::open(file).inspect(|board| board.set(LAUNCHER, std::process::id().into()))
    }

    pub(crate) fn open(file: &File) -> io::Result<Board> {
        sys::mapping::shared_bytes(file).map(Board)
    }

    fn update(self, word: usize, new: impl FnMut(u64) -> Option<u64>) -> u64 {
        self.0.update_atomically(8 * word, 8, new)
    }

    fn get(self, word: usize) -> u64 {
        self.update(word, |_| None)
    }

    fn set(self, word: usize, value: u64) {
        self.update(word, |_| Some(value));
    }

    /// Changes a count.
    pub fn add(self, count: Count, change: i64) {
        self.update(count as usize, |old| Some(old.wrapping_add_signed(change)));
    }

    /// What all processes have added to it.
    pub fn count(self, count: Count) -> u64 {
        self.get(count as usize)
    }

    /// Takes that many new counters, if there is room.
    pub(crate) fn take_counters(self, count: usize) -> Option<Counters> {
        let first = self.update(COUNTERS_TAKEN, |taken| Some(taken + count as u64)) as usize;
        (COUNTERS + first + count <= self.0.len() / 8).then_some(Counters { board: self, first })
    }

    /// What has been added to the counter of that number.
    pub fn counter(self, number: usize) -> u64 {
        if number < (self.0.len() / 8).saturating_sub(COUNTERS) { self.get(COUNTERS + number) } else { 0 }
    }

    fn mailbox(self) -> Bytes {
        self.0.slice(TEXT, Board::LARGEST_MESSAGE.min(self.0.len() - TEXT))
    }

    /// Posts what `write` writes, and gives the answer. It does not allocate.
    pub(crate) fn ask(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<u8> {
        let (own, start) = (std::process::id().into(), Instant::now());
        while self.update(SENDER, |sender| (sender == 0).then_some(own)) != 0 {
            self.pause_if(start.elapsed() < PATIENCE)?;
        }
        let mut rest = Rest(self.mailbox());
        let answer = write(&mut rest).and_then(|()| {
            self.set(LENGTH, (self.mailbox().len() - rest.0.len()) as u64);
            while self.get(LENGTH) < ANSWERED {
                self.pause_if(true)?;
            }
            Ok(self.get(LENGTH) as u8)
        });
        self.clear();
        answer
    }

    fn pause_if(self, is_patient: bool) -> io::Result<()> {
        if !is_patient || !sys::signal::exists(self.get(LAUNCHER) as u32) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        std::thread::sleep(Duration::from_micros(200));
        Ok(())
    }

    fn clear(self) {
        self.set(LENGTH, 0);
        self.set(SENDER, 0);
    }

    /// For the launcher: the message that waits, with its sender. That waits in turn for [`Board::answer`].
    pub fn posted(self, is_running: fn(u32) -> bool) -> Option<(u32, Vec<u8>)> {
        let (length, sender) = (self.get(LENGTH) as usize, self.get(SENDER) as u32);
        if (1..=self.mailbox().len()).contains(&length) {
            let mut text = vec![0; length];
            self.0.slice(TEXT, length).copy_to_slice(&mut text);
            return Some((sender, text));
        }
        if sender != 0 && !is_running(sender) && self.get(SENDER) == u64::from(sender) {
            self.clear();
        }
        None
    }

    /// Lets the sender go on.
    pub fn answer(self, answer: u8) {
        self.set(LENGTH, ANSWERED + u64::from(answer));
    }
}

/// A run of the board's counters. What is added there outlasts any end of the process.
#[derive(Clone, Copy, Debug)]
pub struct Counters {
    board: Board,
    /// The number that the first has on the board.
    pub first: usize,
}

impl Counters {
    /// Adds to each, from the first on.
    pub fn add(self, amounts: &[u64]) {
        for (word, amount) in (COUNTERS + self.first..).zip(amounts).filter(|(_, amount)| **amount > 0) {
            self.board.update(word, |old| Some(old.saturating_add(*amount)));
        }
    }
}

/// What is left of the mailbox.
struct Rest(Bytes);

impl Write for Rest {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = bytes.len().min(self.0.len());
        self.0.slice(0, count).copy_from_slice(&bytes[..count]);
        self.0 = self.0.slice(count, self.0.len() - count);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
