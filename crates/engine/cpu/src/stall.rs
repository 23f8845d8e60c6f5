//! Lets the threads of a launch agree that none of its work-items can go on.
//!
//! A thread has had a *quiet lap* when each of its gangs that can run has gone through whole idle iterations and done
//! nothing else. A *round* is over when every thread has had one that began in it, and any other activity starts the
//! count of rounds again. After a few, every work-item has polled again since the last change to memory, and stayed
//! where it was. So more groups have to start, and if none can, only something outside the launch can help.
//!
//! Time plays no part in that, so a slow work-item is never taken for a stuck one.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A write can be one round from being read, and its reader's leaving two more from being noticed.
const QUIET_ROUNDS: u32 = 6;
/// To start groups too soon costs only time.
const ROUNDS_BEFORE_ADMISSION: u32 = 2;
const BETWEEN_QUESTIONS: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Standstill {
    rounds: Mutex<Rounds>,
    is_suspected: AtomicBool,
}

#[derive(Default)]
struct Rounds {
    threads: usize,
    /// The work-groups that have started, less those that took the place of one that ended.
    resident: u64,
    /// Never the same for two rounds.
    number: u64,
    quiet_threads: usize,
    /// In a row.
    quiet_rounds: u32,
    last_question: Option<Instant>,
}

impl Rounds {
    fn restart(&mut self) {
        (self.number, self.quiet_threads, self.quiet_rounds) = (self.number + 1, 0, 0);
    }
}

/// What a thread should do after a quiet lap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Another thread may be getting on.
    Wait,
    StartGroups,
    /// The launch stands still, and it is time to ask who else could release it.
    AskAround,
}

/// One thread's part.
#[derive(Default)]
pub struct Laps {
    /// Whether its work-items have done anything since its last quiet lap.
    pub has_moved: bool,
    /// The round in which its lap began.
    began_in: u64,
    counted_in: u64,
}

impl Standstill {
    /// Before a thread takes its first group.
    pub fn join(&self) {
        let mut rounds = self.rounds.lock();
        (rounds.threads, rounds.resident) = (rounds.threads + 1, rounds.resident + 1);
        rounds.restart();
    }

    pub fn leave(&self) {
        let mut rounds = self.rounds.lock();
        rounds.threads -= 1;
        rounds.restart();
    }

    /// Before a thread takes a group beside those that it has. Returns whether there is room for that.
    pub fn admit(&self, room: u64) -> bool {
        let mut rounds = self.rounds.lock();
        let fits = rounds.resident < room;
        if fits {
            rounds.resident += 1;
            rounds.restart();
        }
        fits
    }

    /// Whether all threads have once been quiet together, so that polling is unlikely to pay.
    pub fn is_suspected(&self) -> bool {
        self.is_suspected.load(Ordering::Relaxed)
    }

    /// `room` is for how many groups, and there is none if all have started.
    pub fn after_quiet_lap(&self, laps: &mut Laps, room: Option<u64>) -> Step {
        let mut rounds = self.rounds.lock();
        if std::mem::take(&mut laps.has_moved) {
            rounds.restart();
        } else if laps.began_in == rounds.number && laps.counted_in != rounds.number {
            (laps.counted_in, rounds.quiet_threads) = (rounds.number, rounds.quiet_threads + 1);
            if rounds.quiet_threads == rounds.threads {
                (rounds.number, rounds.quiet_threads) = (rounds.number + 1, 0);
                rounds.quiet_rounds = rounds.quiet_rounds.saturating_add(1);
                self.is_suspected.store(true, Ordering::Relaxed);
            }
        }
        laps.began_in = rounds.number;
        if room.is_some_and(|room| rounds.resident < room) {
            return if rounds.quiet_rounds >= ROUNDS_BEFORE_ADMISSION { Step::StartGroups } else { Step::Wait };
        }
        let has_just_asked = rounds.last_question.is_some_and(|asked| asked.elapsed() < BETWEEN_QUESTIONS);
        if rounds.quiet_rounds < QUIET_ROUNDS || has_just_asked {
            return Step::Wait;
        }
        rounds.last_question = Some(Instant::now());
        rounds.restart();
        Step::AskAround
    }

    /// The rounds that count for the next question begin only when the last has been answered.
    pub fn answered(&self) {
        self.rounds.lock().restart();
    }
}
