//! The limits of a GPU.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// What the program is told.
    pub name: String,
    /// Bytes of local memory for one work-group.
    pub local_memory: u64,
    pub global_memory: u64,
    pub largest_allocation: u64,
    /// The largest buffer that OpenCL C may take as `constant` memory.
    pub constant_memory: u64,
    /// Work-items in one work-group.
    pub largest_group: u32,
    /// In rising order.
    pub sub_group_sizes: Vec<u32>,
    /// For kernels that do not ask for a size.
    pub default_sub_group_size: u32,
    pub compute_units: u32,
    pub argument_bytes: u32,
    pub fp16: bool,
    pub fp64: bool,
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
            argument_bytes: 2048,
            fp16: true,
            fp64: true,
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
