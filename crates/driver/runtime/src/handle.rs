//! The handles of both APIs are looked up and never used twice, so a stale or wrong one is a finding, not a crash.

use std::collections::VecDeque;

use protocol::{Finding, HostStack, Kind, Role};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// For how many of a table's objects the place of their end is kept.
const REMEMBERED: usize = 4096;

/// Declares `Handle<T>`. Each API has the type for its own, to give it methods and traits.
#[macro_export]
macro_rules! declare_handle {
    () => {
        #[repr(transparent)]
        pub struct Handle<T>(u64, std::marker::PhantomData<fn() -> T>);

        impl<T> Clone for Handle<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for Handle<T> {}

        impl<T> Default for Handle<T> {
            fn default() -> Self {
                Handle::NULL
            }
        }

        impl<T> PartialEq for Handle<T> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl<T> Handle<T> {
            pub const NULL: Handle<T> = Handle::from_bits(0);

            pub const fn from_bits(bits: u64) -> Handle<T> {
                Handle(bits, std::marker::PhantomData)
            }

            pub fn bits(self) -> u64 {
                self.0
            }

            pub fn optional(self) -> Option<Handle<T>> {
                (self.0 != 0).then_some(self)
            }
        }
    };
}

/// What an API says of an object that the program has given up.
pub struct Ending {
    /// As in "has been destroyed".
    pub participle: &'static str,
    /// For the call that did it.
    pub label: &'static str,
}

pub struct Table<V> {
    pub live: FxHashMap<u64, V>,
    ended: VecDeque<(u64, &'static str, HostStack)>,
    ending: Ending,
}

impl<V> Table<V> {
    pub const fn new(ending: Ending) -> Table<V> {
        Table { live: FxHashMap::with_hasher(FxBuildHasher), ended: VecDeque::new(), ending }
    }

    /// Notes where the program has given up a handle.
    pub fn end(&mut self, bits: u64, noun: &'static str, stack: HostStack) {
        if self.ended.len() == REMEMBERED {
            self.ended.pop_front();
        }
        self.ended.push_back((bits, noun, stack));
    }

    /// The finding for the use of a handle that has been given up, if that is still known.
    pub fn use_after_end(&self, bits: u64, noun: &str) -> Option<Finding> {
        let (.., stack) = self.ended.iter().rfind(|(ended, of, _)| *ended == bits && *of == noun)?;
        let finding = Finding::error(Kind::ApiMisuse, format!("the {noun} has been {}", self.ending.participle));
        Some(finding.at(Role::Free, stack.clone(), self.ending.label))
    }
}

/// The message for a handle that is neither null nor known.
pub fn unknown(bits: u64, noun: &str) -> String {
    format!("{bits:#x} is not the handle of any live {noun}")
}
