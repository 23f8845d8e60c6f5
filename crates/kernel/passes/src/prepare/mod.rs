//! The passes that are the same for every launch of a kernel.

pub mod arguments;
pub mod calls;
pub mod copies;
pub mod frames;
pub mod idling;
pub mod library;
mod loops;
mod origins;
mod seeds;
pub mod sites;
mod uses;
pub mod visits;
mod waits;
pub mod witnesses;
