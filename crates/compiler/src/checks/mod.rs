//! Checks that are woven into scalar code for one variant of a kernel.

mod taint;
pub mod unwritten;
