//! The words of the language that a kernel is written in.

use ir::{Geometry, Scope};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Sycl,
    Kokkos,
    OpenMp,
    /// Also any other that comes as SPIR-V.
    OpenClC,
}

impl Language {
    /// By a kernel's symbol.
    pub fn of(kernel: &str) -> Language {
        match () {
            _ if quirks::kokkos::is_kernel(kernel) => Language::Kokkos,
            _ if quirks::dpcpp::is_kernel(kernel) => Language::Sycl,
            _ if quirks::libomptarget::is_kernel(kernel) => Language::OpenMp,
            _ => Language::OpenClC,
        }
    }

    /// To follow "use".
    pub fn atomic(self) -> &'static str {
        match self {
            Language::Sycl => "atomic_ref",
            Language::Kokkos => "Kokkos::atomic_add or the like",
            Language::OpenMp => "`#pragma omp atomic`",
            Language::OpenClC => "an atomic function such as atomic_add",
        }
    }

    /// To follow "put": one that orders local memory, or global memory.
    pub fn barrier(self, group: Scope, is_global: bool) -> String {
        let flag = if is_global { "CLK_GLOBAL_MEM_FENCE" } else { "CLK_LOCAL_MEM_FENCE" };
        match (self, group) {
            (Language::Sycl, Scope::SubGroup) => "a group_barrier of the sub-group or the work-group".into(),
            (Language::Sycl, _) => "a group_barrier".into(),
            (Language::Kokkos, _) => "a team_barrier()".into(),
            (Language::OpenMp, _) => "`#pragma omp barrier`".into(),
            (Language::OpenClC, Scope::SubGroup) => format!("sub_group_barrier({flag}) or barrier({flag})"),
            (Language::OpenClC, _) => format!("barrier({flag})"),
        }
    }

    /// What to do about a barrier that leaves a memory out.
    pub fn wider_fence(self, is_global: bool) -> &'static str {
        match (self, is_global) {
            (Language::OpenClC, true) => "add CLK_GLOBAL_MEM_FENCE to the barrier's flags",
            (Language::OpenClC, false) => "add CLK_LOCAL_MEM_FENCE to the barrier's flags",
            _ => "fence that memory too, as group_barrier does",
        }
    }

    pub fn scope(self, scope: Scope) -> String {
        let name = match scope {
            Scope::WorkItem => "work_item",
            Scope::SubGroup => "sub_group",
            Scope::WorkGroup => "work_group",
            Scope::Device => "device",
            Scope::System if self == Language::OpenClC => "all_svm_devices",
            Scope::System => "system",
        };
        if self == Language::OpenClC { format!("memory_scope_{name}") } else { format!("memory_scope::{name}") }
    }

    /// How to give a kernel what the host has in ordinary memory.
    pub fn reachable_memory(self) -> &'static str {
        match self {
            Language::OpenClC => "a buffer, or memory from clSVMAlloc or a USM function",
            Language::Kokkos => "a View in the device's memory space, and deep_copy to it",
            Language::Sycl | Language::OpenMp => "sycl::malloc_shared, or copy it to the device",
        }
    }
}

/// The dimensions of a launch as its program lists them.
#[derive(Clone, Copy)]
pub struct Axes {
    count: usize,
    /// SYCL has the fastest last.
    is_reversed: bool,
}

impl Axes {
    pub fn of(kernel: &str, geometry: &Geometry) -> Axes {
        let is_used = |axis: &usize| geometry.global_size()[*axis] > 1 || geometry.offset[*axis] > 0;
        let is_reversed = quirks::dpcpp::is_kernel(kernel);
        // Level Zero is always given three.
        let declared = Some(geometry.dimensions as usize).filter(|count| *count < 3);
        let declared = declared.or_else(|| quirks::dpcpp::dimensions_of(kernel).filter(|_| is_reversed));
        Axes { count: ((0..3).rfind(is_used).unwrap_or(0) + 1).max(declared.unwrap_or(1)), is_reversed }
    }

    fn joined(self, along_each: [u64; 3], separator: &str) -> String {
        let mut words = Vec::from_iter(along_each[..self.count].iter().map(u64::to_string));
        if self.is_reversed {
            words.reverse();
        }
        words.join(separator)
    }

    /// As in "{3, 16}".
    pub fn id(self, id: [u64; 3]) -> String {
        format!("{{{}}}", self.joined(id, ", "))
    }

    /// As in "4 x 32".
    pub fn size(self, size: [u64; 3]) -> String {
        self.joined(size, " x ")
    }

    pub fn work_item(self, global: [u64; 3], local: [u64; 3]) -> String {
        format!("global id {}, local id {}", self.id(global), self.id(local))
    }
}
