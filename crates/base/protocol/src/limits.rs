//! The limits of a GPU.

use serde::{Deserialize, Serialize};

/// What a device says that it has, and what the program is held to. A profile is a named set of these.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// What the program is told.
    pub name: String,
    /// Bytes of local memory for one work-group.
    pub local_memory: u64,
    /// Bytes that all allocations on one device may take together.
    pub global_memory: u64,
    /// In bytes, for any kind of memory.
    pub largest_allocation: u64,
    /// The largest buffer that OpenCL C may take as `constant` memory.
    pub constant_memory: u64,
    /// Work-items in one work-group.
    pub largest_group: u32,
    /// In rising order.
    pub sub_group_sizes: Vec<u32>,
    /// For kernels that do not ask for a size.
    pub default_sub_group_size: u32,
    /// It bounds a cooperative launch, and has no bearing on speed.
    pub compute_units: u32,
    /// The bytes that one fetch from global memory brings: a power of two, at most [`Limits::LONGEST_CACHE_LINE`].
    pub cache_line: u32,
    /// How many words of four bytes local memory serves at once.
    pub local_banks: u32,
    /// How many devices with these limits make one card.
    pub tiles: u32,
    /// The most that a kernel's arguments may take together.
    pub argument_bytes: u32,
    /// Whether kernels may compute with `half`.
    pub fp16: bool,
    /// Whether kernels may compute with `double`.
    pub fp64: bool,
    /// Whether it has images and samplers.
    pub images: bool,
    /// Whether a kernel's atomics may change host memory.
    pub host_atomics: bool,
    /// Whether the host may touch a shared allocation while a kernel writes to it.
    pub concurrent_access: bool,
    /// Whether a cooperative launch may have several work-groups.
    pub root_groups: bool,
    /// Whether the arguments of a recorded launch can be changed.
    pub graph_update: bool,
    /// Whether a kernel that asks for twice the registers gets half the hardware threads.
    pub large_registers: bool,
    /// Intel's number for the architecture, from which the SYCL runtime and oneMKL tell what else the GPU has.
    pub ip_version: u32,
    /// The PCI id of the Intel GPU that it stands for, or 0. With one, the drivers give the names of Intel's.
    pub device_id: u32,
}

/// Tiger Lake, since oneMKL refuses an architecture that it does not know. It has no matrix units.
const USUAL_IP_VERSION: u32 = 12 << 22;

impl Limits {
    /// In bytes.
    pub const LONGEST_CACHE_LINE: u32 = 128;

    /// The architecture and its release.
    fn generation(&self) -> (u32, u32) {
        (self.ip_version >> 22, self.ip_version >> 14 & 0xff)
    }

    /// Those from Xe-HP on have them, but for Meteor Lake and one model of the Max.
    pub fn has_matrix_units(&self) -> bool {
        self.generation() >= (12, 50) && !matches!(self.generation(), (12, 61 | 70 | 71))
    }

    /// Xe-HPC, Xe2 and later have registers of 16 lanes, and with those 2D blocks and `tf32`.
    pub fn has_wide_registers(&self) -> bool {
        matches!(self.generation(), (12, 60 | 61) | (20.., _))
    }

    /// Whether it stands for one of Intel's GPUs.
    pub fn is_intel(&self) -> bool {
        self.device_id != 0
    }

    /// The one that a kernel requires, or else the usual one.
    pub fn sub_group_size_for(&self, required: Option<u32>) -> u32 {
        required.unwrap_or(self.default_sub_group_size)
    }

    /// Work-items in one work-group of a kernel. With sub-groups of 32, half the threads still hold a full group.
    pub fn largest_group_for(&self, required_sub_group_size: Option<u32>, has_large_registers: bool) -> u32 {
        let is_narrow = self.sub_group_size_for(required_sub_group_size) < 32;
        let is_halved = self.large_registers && has_large_registers && is_narrow;
        (self.largest_group >> u32::from(is_halved)).max(1)
    }

    /// What a kernel may do with some kind of memory, in the bits that both APIs use: plain access, atomics, and each
    /// of those while another processor has access.
    pub fn memory_access(&self, is_host_memory: bool) -> u32 {
        let alone = if is_host_memory && !self.host_atomics { 0b01 } else { 0b11 };
        if self.concurrent_access { alone | alone << 2 } else { alone }
    }
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            name: "gpugrind GPU".into(),
            local_memory: 64 << 10,
            global_memory: 16 << 30,
            largest_allocation: 16 << 30,
            constant_memory: 1 << 30,
            largest_group: 1024,
            sub_group_sizes: vec![8, 16, 32],
            default_sub_group_size: 16,
            compute_units: 32,
            cache_line: 64,
            local_banks: 16,
            tiles: 1,
            argument_bytes: 2048,
            fp16: true,
            fp64: true,
            images: true,
            host_atomics: true,
            concurrent_access: true,
            root_groups: true,
            graph_update: true,
            large_registers: false,
            ip_version: USUAL_IP_VERSION,
            device_id: 0,
        }
    }
}

/// A sentence that names those of the profiles that `fits` accepts. With no profiles there is nothing to say.
pub fn fitting_profiles(profiles: &[(String, Limits)], fits: impl Fn(&Limits) -> bool) -> Option<String> {
    let names: Vec<_> = profiles.iter().filter(|(_, limits)| fits(limits)).map(|(name, _)| name.as_str()).collect();
    (!profiles.is_empty()).then(|| match names[..] {
        [] => "this fits none of the profiles that `gpugrind devices` lists".to_owned(),
        _ => format!("profiles that this would fit (`--device=`): {}", names.join(", ")),
    })
}
