//! The names of flags and of the members of enumerations.

use ffi::Slot;

/// The start that the names share, and their ends by bit or by value.
pub enum Symbols {
    Flags(&'static str, &'static [&'static str]),
    Values(&'static str, &'static [&'static str]),
}
use Symbols::{Flags, Values};

const SCOPE: Symbols = Flags("ZE_EVENT_SCOPE_FLAG", &["SUBDEVICE", "DEVICE", "HOST"]);
const MEMORY_ADVICE: &[&str] = &[
    "SET_READ_MOSTLY",
    "CLEAR_READ_MOSTLY",
    "SET_PREFERRED_LOCATION",
    "CLEAR_PREFERRED_LOCATION",
    "SET_NON_ATOMIC_MOSTLY",
    "CLEAR_NON_ATOMIC_MOSTLY",
    "BIAS_CACHED",
    "BIAS_UNCACHED",
];

/// By function or structure, and parameter or field.
#[rustfmt::skip]
pub const SYMBOLS: &[(&str, &str, Symbols)] = &[
    ("zeInit", "flags", Flags("ZE_INIT_FLAG", &["GPU_ONLY", "VPU_ONLY"])),
    ("zeCommandListAppendMemAdvise", "advice", Values("ZE_MEMORY_ADVICE", MEMORY_ADVICE)),
    ("zeKernelSetCacheConfig", "flags", Flags("ZE_CACHE_CONFIG_FLAG", &["LARGE_SLM", "LARGE_DATA"])),
    ("zeKernelSetIndirectAccess", "flags", Flags("ZE_KERNEL_INDIRECT_ACCESS_FLAG", &["HOST", "DEVICE", "SHARED"])),
    ("ze_device_properties_t", "r#type", Values("ZE_DEVICE_TYPE", &["", "GPU", "CPU", "FPGA"])),
    ("ze_device_module_properties_t", "flags", Flags("ZE_DEVICE_MODULE_FLAG", &["FP16", "FP64", "INT64_ATOMICS", "DP4A"])),
    ("ze_command_queue_group_properties_t", "flags",
        Flags("ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG", &["COMPUTE", "COPY", "COOPERATIVE_KERNELS", "METRICS"])),
    ("ze_command_queue_desc_t", "flags", Flags("ZE_COMMAND_QUEUE_FLAG", &["EXPLICIT_ONLY", "IN_ORDER"])),
    ("ze_command_queue_desc_t", "mode", Values("ZE_COMMAND_QUEUE_MODE", &["DEFAULT", "SYNCHRONOUS", "ASYNCHRONOUS"])),
    ("ze_command_queue_desc_t", "priority", Values("ZE_COMMAND_QUEUE_PRIORITY", &["NORMAL", "PRIORITY_LOW", "PRIORITY_HIGH"])),
    ("ze_command_list_desc_t", "flags",
        Flags("ZE_COMMAND_LIST_FLAG", &["RELAXED_ORDERING", "MAXIMIZE_THROUGHPUT", "EXPLICIT_ONLY", "IN_ORDER"])),
    ("ze_event_pool_desc_t", "flags", Flags("ZE_EVENT_POOL_FLAG", &["HOST_VISIBLE", "IPC", "KERNEL_TIMESTAMP"])),
    ("ze_event_desc_t", "signal", SCOPE),
    ("ze_event_desc_t", "wait", SCOPE),
    ("ze_fence_desc_t", "flags", Flags("ZE_FENCE_FLAG", &["SIGNALED"])),
    ("ze_device_mem_alloc_desc_t", "flags",
        Flags("ZE_DEVICE_MEM_ALLOC_FLAG", &["BIAS_CACHED", "BIAS_UNCACHED", "BIAS_INITIAL_PLACEMENT"])),
    ("ze_host_mem_alloc_desc_t", "flags",
        Flags("ZE_HOST_MEM_ALLOC_FLAG", &["BIAS_CACHED", "BIAS_UNCACHED", "BIAS_WRITE_COMBINED", "BIAS_INITIAL_PLACEMENT"])),
    ("ze_memory_allocation_properties_t", "r#type", Values("ZE_MEMORY_TYPE", &["UNKNOWN", "HOST", "DEVICE", "SHARED"])),
    ("ze_memory_free_ext_desc_t", "freePolicy", Flags("ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG", &["BLOCKING_FREE", "DEFER_FREE"])),
    ("ze_module_desc_t", "format", Values("ZE_MODULE_FORMAT", &["IL_SPIRV", "NATIVE"])),
    ("ze_kernel_desc_t", "flags", Flags("ZE_KERNEL_FLAG", &["FORCE_RESIDENCY", "EXPLICIT_RESIDENCY"])),
];

/// The C names for a value, if it has any.
pub fn of(slot: Slot, value: u64) -> Option<String> {
    let (.., symbols) = SYMBOLS.iter().find(|(owner, name, _)| (*owner, *name) == (slot.owner, slot.name))?;
    let is_meant = |number: u64| if matches!(symbols, Flags(..)) { value & number != 0 } else { value == number };
    let names: Vec<_> = symbols.all().filter(|(_, number)| is_meant(*number)).map(|(name, _)| name).collect();
    (!names.is_empty()).then(|| names.join(" | "))
}

impl Symbols {
    pub fn all(&self) -> impl Iterator<Item = (String, u64)> {
        let (Flags(start, ends) | Values(start, ends)) = self;
        let number = move |at: u64| if matches!(self, Flags(..)) { 1 << at } else { at };
        let named = ends.iter().zip(0..).filter(|(end, _)| !end.is_empty());
        named.map(move |(end, at)| (format!("{start}_{end}"), number(at)))
    }
}
