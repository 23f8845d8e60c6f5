//! The bounds of SYCL's sub-buffers, which its runtime does not tell a driver.
//!
//! They are known only by their place in a buffer of some size. Where several have been alike in that, the longest
//! stands for all, which can only miss a fault.

use engine::{Allocation, Argument, SubBuffer};
use host::SyclSubBuffer;
use protocol::HostStack;

use crate::Runtime;
use crate::memory::is_the_programs;

impl Runtime {
    pub(crate) fn declare_sub_buffer(&self, SyclSubBuffer { whole, origin, size }: SyclSubBuffer) {
        let (stack, mut allocations) = (HostStack::capture(), self.allocations.write());
        let known = allocations.sub_buffers.entry((whole, origin)).or_default();
        if size >= known.0 {
            *known = (size, stack);
        }
    }

    /// The bounds for a parameter that gets the SYCL sub-buffer at an offset, if one is known there.
    pub fn sycl_sub_buffer(&self, buffer: &Allocation, origin: u64, parameter: usize) -> Option<SubBuffer> {
        let (size, created) = self.allocations.read().sub_buffers.get(&(buffer.size(), origin))?.clone();
        let bytes = origin..origin.saturating_add(size).min(buffer.size());
        Some(SubBuffer { parameter, bytes, noun: "sub-buffer", created })
    }

    /// The same for an API that passes sub-buffers as plain pointers. One at the start looks like its whole buffer.
    pub fn sycl_sub_buffers_among(&self, arguments: &[Argument]) -> Vec<SubBuffer> {
        let narrow = |(parameter, argument): (usize, &Argument)| {
            let &Argument::Pointer(address) = argument else { return None };
            let buffer = self.engine.locate(address)?;
            let origin = buffer.offset_of(address, 1).filter(|origin| *origin > 0)?;
            self.sycl_sub_buffer(&buffer, origin, parameter).filter(|_| !is_the_programs(&buffer))
        };
        let is_any_known = !self.allocations.read().sub_buffers.is_empty();
        arguments.iter().enumerate().filter(|_| is_any_known).filter_map(narrow).collect()
    }
}
