//! An allocation as the engines have it.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use engine::Allocation;
use parking_lot::Mutex;
use sys::mapping::Bytes;

use super::arena::{Arena, Placement};
use super::origin::Carried;

/// An allocation with its bytes.
#[derive(Debug)]
pub struct Block {
    /// What the runtime knows of it.
    pub allocation: Arc<Allocation>,
    /// Its addresses, bytes and shadow.
    pub placement: Placement,
    /// The program's name for a variable.
    pub name: Option<String>,
    pub(super) arena: &'static Arena<Block>,
    pub(super) written: Written,
    pub(super) writes: AtomicU64,
    /// What an engine keeps for it elsewhere. It is dropped before the bytes are.
    pub(super) attachment: Mutex<Option<Arc<dyn Any + Send + Sync>>>,
}

#[derive(Debug, Default)]
pub(super) struct Written {
    pub(super) tracked: AtomicBool,
    /// Whether another process may write it, so that it is never tracked again.
    pub(super) is_shared: AtomicBool,
    /// Everything below this offset is written.
    pub(super) prefix: AtomicUsize,
    pub(super) carried: Mutex<Carried>,
}

/// A block and an offset in it.
pub type InBlock = (Arc<Block>, usize);

impl Block {
    /// Its bytes, through the view that is never protected.
    pub fn data(&self) -> Bytes {
        self.placement.data
    }

    /// A copy of some of [those](Block::data).
    pub fn peek(&self, offset: u64, length: u64) -> Vec<u8> {
        let mut bytes = vec![0; length as usize];
        self.data().slice(offset as usize, bytes.len()).copy_to_slice(&mut bytes);
        bytes
    }

    /// Whether another process may write it.
    pub fn is_shared(&self) -> bool {
        self.written.is_shared.load(Ordering::Relaxed)
    }

    /// What an engine keeps for it until it is freed, which is made at the first use.
    pub fn attachment<T: Any + Send + Sync, E>(&self, make: impl FnOnce() -> Result<T, E>) -> Result<Arc<T>, E> {
        let mut slot = self.attachment.lock();
        if let Some(known) = slot.clone().and_then(|known| known.downcast().ok()) {
            return Ok(known);
        }
        let made = Arc::new(make()?);
        *slot = Some(made.clone());
        Ok(made)
    }
}
