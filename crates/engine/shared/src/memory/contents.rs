//! A block's bytes with all that is known of them, out of the block and back into one.

use std::ops::Range;

use engine::{Contents, Origin};

use super::Block;

impl Block {
    /// As [`Engine::save`](engine::Engine::save), for bytes that are on the host.
    pub fn save(&self, offsets: Range<u64>, contents: &mut Contents) {
        let (offset, length) = (offsets.start as usize, (offsets.end - offsets.start) as usize);
        contents.bytes.resize(length, 0);
        self.data().slice(offset, length).copy_to_slice(&mut contents.bytes);
        contents.written.resize(if self.is_written(offset, length) { 0 } else { length }, 0);
        self.placement.shadow.slice(offset, contents.written.len()).copy_to_slice(&mut contents.written);
        contents.origins = self.origins_in(offsets);
    }

    /// Those that [`Block::set_origin`] has noted.
    pub fn origins_in(&self, offsets: Range<u64>) -> Vec<(Range<u64>, Origin)> {
        self.written.carried.lock().runs(offsets.start as usize..offsets.end as usize)
    }

    /// As [`Engine::restore`](engine::Engine::restore), for bytes that are on the host.
    pub fn restore(&self, contents: &Contents) {
        self.data().copy_from_slice(&contents.bytes);
        match self.shadow().filter(|_| !contents.written.is_empty()) {
            Some(shadow) => shadow.copy_from_slice(&contents.written),
            None => return self.stop_tracking(),
        }
        self.restore_origins(contents);
    }

    /// That part of [`Block::restore`].
    pub fn restore_origins(&self, contents: &Contents) {
        for (offsets, origin) in &contents.origins {
            self.set_origin(offsets.start as usize..offsets.end as usize, origin);
        }
    }
}
