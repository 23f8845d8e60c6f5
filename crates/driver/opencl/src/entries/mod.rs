//! The C functions.

#![allow(non_snake_case)]

mod dispatch;
mod export;
mod functions;
