//! The sizes of the program's heap blocks, read from the headers that glibc's allocator keeps before them.
//!
//! Any data can look like a header. So one in the main heap counts only if walking the heap from its start leads
//! there, which is tried only for a range that would overrun it. Other threads' heaps are not known.

use sys::mapping::PAGE;
use sys::memory::read_words;

const WORD: usize = 8;
const HEADER: usize = 2 * WORD;
const FLAGS: usize = 7;
const IS_MAPPED: usize = 2;
const SMALLEST_CHUNK: usize = 32;

/// The size, as the allocator rounded it up, of the block that begins at `address` and holds fewer than `bytes`.
pub fn shorter_block(address: u64, bytes: u64) -> Option<u64> {
    let chunk = (address as usize).checked_sub(HEADER).filter(|chunk| chunk.is_multiple_of(HEADER))?;
    let [before, size_and_flags] = read_words(chunk as u64)?.map(|word| word as usize);
    let size = Some(size_and_flags & !FLAGS).filter(|size| *size >= SMALLEST_CHUNK && size.is_multiple_of(HEADER))?;
    if size_and_flags & FLAGS == IS_MAPPED {
        let is_mapping = before == 0 && chunk.is_multiple_of(PAGE) && size.is_multiple_of(PAGE);
        return Some((size - HEADER) as u64).filter(|usable| is_mapping && *usable < bytes);
    }
    // A block also owns the first word of the next header.
    Some((size - WORD) as u64).filter(|usable| *usable < bytes && is_in_main_heap(chunk, size))
}

fn is_in_main_heap(chunk: usize, size: usize) -> bool {
    // SAFETY: with no increment, this only asks where the heap ends.
    let end = unsafe { libc::sbrk(0) } as usize;
    let Some(start) = heap_start().filter(|start| *start <= chunk && size < end.saturating_sub(chunk)) else {
        return false;
    };
    let (mut at, mut words, mut page) = (start.next_multiple_of(HEADER), [0; PAGE / WORD], None);
    while at < chunk {
        if page.replace(at / PAGE) != Some(at / PAGE) {
            let Some(read) = read_words((at / PAGE * PAGE) as u64) else { return false };
            words = read;
        }
        match words[at % PAGE / WORD + 1] as usize & !FLAGS {
            size if size >= SMALLEST_CHUNK && size.is_multiple_of(HEADER) => at = at.saturating_add(size),
            _ => return false,
        }
    }
    at == chunk
}

fn heap_start() -> Option<usize> {
    /// Counted from the field after the program's name.
    const START_BRK: usize = 44;
    static START: std::sync::OnceLock<Option<usize>> = std::sync::OnceLock::new();
    *START.get_or_init(|| {
        let status = std::fs::read_to_string("/proc/self/stat").ok()?;
        status.rsplit_once(')')?.1.split_whitespace().nth(START_BRK)?.parse().ok()
    })
}
