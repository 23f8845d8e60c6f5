//! Unwritten bytes on their way to the host.
//!
//! New device memory is zero, which many tests would take for a result. To fill it would commit its pages, so it gets
//! its pattern only where it is copied out.

use std::ops::Range;

use engine::Place;
use sys::mapping::Bytes;

use super::{Block, Memory};

/// The runs of a shadow in which no bit is written.
pub fn unwritten_runs(shadow: Bytes) -> impl Iterator<Item = Range<usize>> {
    let skip =
        move |from: usize, mark: u8| Some(from + shadow.slice(from, shadow.len() - from).first_other_than(mark)?);
    let mut next = 0;
    std::iter::from_fn(move || {
        loop {
            let start = skip(next, u8::MAX)?;
            let end = skip(start, 0).unwrap_or(shadow.len());
            next = end.max(start + 1);
            if end > start {
                return Some(start..end);
            }
        }
    })
}

impl Block {
    /// Puts the pattern of its bytes from an offset on into a copy of them.
    pub fn show_pattern(&self, offset: usize, copy: Bytes) {
        let head = (offset.next_multiple_of(4) - offset).min(copy.len());
        let tail = head + (copy.len() - head) / 4 * 4;
        (head..tail).step_by(4).for_each(|at| copy.write(at, self.pattern((offset + at) / 4)));
        (0..head).chain(tail..copy.len()).for_each(|at| copy.write(at, self.pattern_byte(offset + at)));
    }
}

impl Memory {
    /// As [`Engine::download`](engine::Engine::download). An allocation that the host sees has a pattern of its own.
    pub fn download(&self, to: Place, from: Place, length: u64, unwritten: &mut dyn FnMut(Range<u64>)) {
        self.copy(to, from, length);
        let Some((data, Some((source, offset)))) = self.range(from, length) else { return };
        source.notice_host_writes(offset, data.len());
        let Some(shadow) = source.shadow() else { return };
        for run in unwritten_runs(shadow.slice(offset, data.len())) {
            if let (Place::Host(target), false) = (to, source.host_writes_unseen()) {
                source.show_pattern(offset + run.start, target.slice(run.start, run.len()));
            }
            unwritten(run.start as u64..run.end as u64);
        }
    }
}

#[test]
fn runs_leave_out_bytes_that_are_partly_written() {
    let marks: [u8; 9] = [0, 0, 0xff, 0x0f, 0, 0xf0, 0xff, 0, 0];
    // SAFETY: the array outlives the view, which is only read.
    let shadow = unsafe { Bytes::from_raw(marks.as_ptr() as usize, marks.len()) };
    assert_eq!(Vec::from_iter(unwritten_runs(shadow)), [0..2, 4..5, 7..9]);
}
