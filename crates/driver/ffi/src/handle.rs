//! Handles are looked up and never used twice, so a stale or wrong one is a finding, not a crash.
//!
//! An object lives while the program holds a reference to it or another object needs it. An API that does not count
//! references gives the program one, which destroying the object releases.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use protocol::HostStack;

use crate::api::Api;
use crate::failure::{Failure, Status};

type Code<T> = <<T as Object>::Api as Api>::Code;
type Result<V, T> = std::result::Result<V, Failure<Code<T>>>;

/// What a handle can stand for.
pub trait Object: Send + Sync + Sized + 'static {
    /// The API whose table holds it.
    type Api: Api;
    /// What findings call it.
    const NOUN: &str;
    /// The code for a handle that is not one of these.
    const INVALID: Code<Self>;

    /// What the call log shows beside its handle.
    fn logged_name(&self) -> Option<&str> {
        None
    }
}

/// Objects that are known by their numbers and last as long as the process, such as devices. They are in no table.
pub trait Permanent: Object {
    /// The handle of each, by number.
    fn all() -> &'static [Handle<Self>];
}

/// What the program holds of an object. Any bits are safe.
#[repr(transparent)]
pub struct Handle<T>(u64, PhantomData<fn() -> T>);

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
    /// The handle of nothing.
    pub const NULL: Handle<T> = Handle::from_bits(0);

    /// A handle that the program has passed as a number or as bytes.
    pub const fn from_bits(bits: u64) -> Handle<T> {
        Handle(bits, PhantomData)
    }

    /// The handle as the program sees it.
    pub fn bits(self) -> u64 {
        self.0
    }

    /// Nothing if it is null.
    pub fn optional(self) -> Option<Handle<T>> {
        (self.0 != 0).then_some(self)
    }
}

/// An object with its handle.
pub struct Named<T: Object> {
    /// It stays valid while the object lives.
    pub handle: Handle<T>,
    /// Empty unless [`Api::REMEMBERS_CREATION`].
    pub created: HostStack,
    object: T,
}

/// Keeps an object alive.
pub type Ref<T> = Arc<Named<T>>;

impl<T: Object> Deref for Named<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T: Object> Drop for Named<T> {
    fn drop(&mut self) {
        T::Api::table().remove(self.handle.0);
    }
}

impl<T: Object> Handle<T> {
    /// Gives the program its first reference to a new object.
    pub fn new(object: T) -> Handle<T> {
        Handle::new_with(|_| object)
    }

    /// The same, for an object that has to know its own handle.
    pub fn new_with(make: impl FnOnce(Handle<T>) -> T) -> Handle<T> {
        let handle = Handle::from_bits(T::Api::fresh_handle());
        let created = T::Api::REMEMBERS_CREATION.then(HostStack::capture);
        let named = Named { handle, created: created.clone().unwrap_or_default(), object: make(handle) };
        T::Api::table().insert(handle.0, T::NOUN, Arc::new(named), created);
        handle
    }

    /// The object, if it lives and is of this type.
    pub fn find(self) -> Option<Ref<T>> {
        T::Api::table().find(self.0)?.downcast().ok()
    }

    /// The object, or a failure that says what the handle is instead.
    pub fn get(self) -> Result<Ref<T>, T> {
        self.get_or(T::INVALID)
    }

    /// The same, where the API has another code for a wrong handle.
    pub fn get_or(self, code: Code<T>) -> Result<Ref<T>, T> {
        self.find().ok_or_else(|| self.invalid(code))
    }

    /// How many references the program has.
    pub fn count(self) -> u32 {
        T::Api::table().count(self.0)
    }

    /// Gives the program one more reference.
    pub fn retain(self) -> Result<(), T> {
        let _object = self.get()?;
        T::Api::table().retain(self.0);
        Ok(())
    }

    /// Takes one of the program's references away. Where it was the last is kept for reports.
    pub fn release(self) -> Result<(), T> {
        let _object = self.get()?;
        if T::Api::table().release(self.0) { Ok(()) } else { Err(self.invalid(T::INVALID)) }
    }

    fn invalid(self, code: Code<T>) -> Failure<Code<T>> {
        match self.0 {
            0 => T::Api::null_handle(T::NOUN, code),
            bits => code.with(T::Api::table().refusal(bits, T::NOUN)),
        }
    }
}

impl<T: Permanent> Handle<T> {
    /// The handle for a number that [`Handle::index`] has given.
    pub fn of(index: u32) -> Handle<T> {
        T::all()[index as usize]
    }

    /// The object's number, or a failure that says what the handle is instead.
    pub fn index(self) -> Result<u32, T> {
        let index = T::all().iter().position(|own| *own == self);
        index.map(|index| index as u32).ok_or_else(|| self.invalid(T::INVALID))
    }
}
