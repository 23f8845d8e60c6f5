//! Programs, and what is known of their builds.

use engine::{Source, SpirvModule};
use runtime::binary;

use super::prelude::*;
use super::{Context, Device};

pub struct Program {
    pub context: Ref<Context>,
    pub devices: Vec<Handle<Device>>,
    pub text: Option<String>,
    pub spirv: Option<Arc<[u8]>>,
    pub state: Mutex<State>,
    /// Each of its kernels holds a clone.
    pub attached: Arc<()>,
}
object!(Program, "program", CL_INVALID_PROGRAM);

#[derive(Clone)]
pub struct State {
    pub status: i32,
    pub options: String,
    pub log: String,
    /// With the type of the binary.
    pub code: Option<(Source, u32)>,
    /// One for each device.
    pub executables: Vec<Arc<dyn engine::Program>>,
    pub specializations: Vec<(u32, u64)>,
}

impl Program {
    pub fn new(context: Ref<Context>, devices: Vec<Handle<Device>>, code: Option<(Source, u32)>) -> Program {
        let (options, log) = Default::default();
        let state =
            State { status: CL_BUILD_NONE, options, log, code, executables: Vec::new(), specializations: Vec::new() };
        Program { context, devices, text: None, spirv: None, state: Mutex::new(state), attached: Arc::default() }
    }

    fn empty(context: Ref<Context>) -> Program {
        Program::new(context.clone(), context.devices.clone(), None)
    }

    pub fn executables(&self) -> Result<Vec<Arc<dyn engine::Program>>> {
        let state = self.state.lock();
        let problem = if state.status == CL_BUILD_ERROR { "failed to build" } else { "has not been built" };
        require!(!state.executables.is_empty(), CL_INVALID_PROGRAM_EXECUTABLE, "the program {problem}");
        Ok(state.executables.clone())
    }

    pub fn position(&self, device: Handle<Device>) -> Result<usize> {
        let position = self.devices.iter().position(|own| *own == device);
        position.ok_or_else(|| CL_INVALID_PROGRAM_EXECUTABLE.because("the program is not built for the device"))
    }

    /// From OpenCL C 2.0 on, the last work-group may be smaller unless an option forbids it.
    pub fn needs_uniform_groups(&self) -> bool {
        let State { code, options, .. } = &*self.state.lock();
        match code {
            Some((Source::Llvm(units), _)) => {
                units.iter().any(|unit| unit.contains(r#""uniform-work-group-size"="true""#))
            }
            _ => {
                let is_new = options.contains("-cl-std=CL2") || options.contains("-cl-std=CL3");
                !is_new || options.contains("-cl-uniform-work-group-size")
            }
        }
    }

    pub fn spirv_source(&self) -> Option<Source> {
        let specializations = self.state.lock().specializations.clone();
        Some(Source::Spirv(vec![SpirvModule { bytes: self.spirv.clone()?, specializations }]))
    }

    /// The packed code, followed by its type.
    fn binary(&self) -> Vec<u8> {
        let code = self.state.lock().code.clone();
        code.map(|(source, kind)| [binary::pack(&source), vec![kind as u8]].concat()).unwrap_or_default()
    }
}

pub fn from_source(
    context: Handle<Context>,
    count: u32,
    strings: In<In<u8>>,
    lengths: In<usize>,
) -> Result<Handle<Program>> {
    let context = context.get()?;
    require!(count > 0, CL_INVALID_VALUE, "`count` is 0");
    let mut text = String::new();
    for (index, string) in strings.list(count as usize, "strings")?.into_iter().enumerate() {
        require!(!string.is_null(), CL_INVALID_VALUE, "string {index} is null");
        match lengths.get(index) {
            None | Some(0) => text += &string.text()?,
            Some(length) => text += String::from_utf8_lossy(&string.bytes(length)?).trim_end_matches('\0'),
        }
    }
    Ok(Handle::new(Program { text: Some(text), ..Program::empty(context) }))
}

pub fn from_spirv(context: Handle<Context>, bytes: In<u8>, length: usize) -> Result<Handle<Program>> {
    let (context, bytes) = (context.get()?, bytes.required("il")?.bytes(length)?);
    require!(binary::is_spirv(&bytes), CL_INVALID_VALUE, "the bytes are not SPIR-V");
    Ok(Handle::new(Program { spirv: Some(bytes.into()), ..Program::empty(context) }))
}

pub fn from_binaries(
    context: Handle<Context>,
    count: u32,
    devices: In<Handle<Device>>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<i32>,
) -> Result<Handle<Program>> {
    let (context, count) = (context.get()?, count as usize);
    require!(count > 0, CL_INVALID_VALUE, "`num_devices` is 0");
    let devices = devices.list(count, "device_list")?;
    devices.iter().try_for_each(|device| context.device(*device).map(drop))?;
    let read = |(length, bytes): (usize, In<u8>)| {
        require!(length > 0, CL_INVALID_VALUE, "a binary has 0 bytes");
        let bytes = bytes.required("binaries")?.bytes(length)?;
        let code = binary::unpack(&bytes[..length - 1]).map(|source| (source, u32::from(bytes[length - 1])));
        // A program's cache may hold another driver's binary, and it then turns to the source.
        let native = || ffi::runtime().source_of_native(&bytes).map_err(|_| CL_INVALID_BINARY.into());
        code.map_or_else(|| native().map(|source| (source, CL_PROGRAM_BINARY_TYPE_EXECUTABLE)), Ok)
    };
    let codes: Vec<_> =
        lengths.list(count, "lengths")?.into_iter().zip(binaries.list(count, "binaries")?).map(read).collect();
    statuses.write_all(
        &codes.iter().map(|code| code.as_ref().map_or_else(|failure| failure.code.0, |_| 0)).collect::<Vec<_>>(),
    );
    let code = codes.into_iter().collect::<Result<Vec<_>>>()?.pop();
    Ok(Handle::new(Program::new(context, devices, code)))
}

pub fn from_built_in_kernels(
    context: Handle<Context>,
    _count: u32,
    _devices: In<Handle<Device>>,
    _names: In<u8>,
) -> Result<Handle<Program>> {
    context.get()?;
    Err(CL_INVALID_VALUE.because("the device has no built-in kernels"))
}

pub fn specialize(program: Handle<Program>, id: u32, size: usize, value: In<u8>) -> Result {
    let program = program.get()?;
    let spirv =
        program.spirv.as_ref().ok_or_else(|| CL_INVALID_PROGRAM.because("the program was not created from SPIR-V"))?;
    // Runtimes set constants that a module may lack.
    let needed = binary::constant_sizes(spirv).get(&id).copied().ok_or(CL_INVALID_SPEC_ID)?;
    require!(size == needed, CL_INVALID_VALUE, "the constant {id} has {needed} bytes, not {size}");
    let bits = binary::little_endian(&value.required("spec_value")?.bytes(size)?);
    let specializations = &mut program.state.lock().specializations;
    specializations.retain(|(other, _)| *other != id);
    specializations.push((id, bits));
    Ok(())
}

pub fn info(handle: Handle<Program>, name: u32) -> Result<Info> {
    let program = handle.get()?;
    let devices = program.devices.len();
    // Wrappers read every property of a program, built or not.
    let names = || {
        program.state.lock().executables.first().map(|first| first.kernel_names()).ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    };
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => handle.count().into(),
        CL_PROGRAM_CONTEXT => program.context.handle.into(),
        CL_PROGRAM_NUM_DEVICES => (devices as u32).into(),
        CL_PROGRAM_DEVICES => Info::list(program.devices.clone()),
        CL_PROGRAM_SOURCE => program.text.as_deref().unwrap_or_default().into(),
        CL_PROGRAM_IL => Info::Bytes(program.spirv.as_deref().unwrap_or_default().to_vec()),
        CL_PROGRAM_BINARY_SIZES => Info::list(vec![program.binary().len(); devices]),
        CL_PROGRAM_BINARIES => Info::Scattered(vec![program.binary(); devices]),
        CL_PROGRAM_NUM_KERNELS => names()?.len().into(),
        CL_PROGRAM_KERNEL_NAMES => names()?.join(";").into(),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => false.into(),
        _ => return Info::unknown(),
    })
}

pub fn build_info(program: Handle<Program>, device: Handle<Device>, name: u32) -> Result<Info> {
    let program = program.get()?;
    require!(program.devices.contains(&device), CL_INVALID_DEVICE, "the device is not one of the program's");
    let state = program.state.lock();
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => state.status.into(),
        CL_PROGRAM_BUILD_OPTIONS => state.options.as_str().into(),
        CL_PROGRAM_BUILD_LOG => state.log.as_str().into(),
        CL_PROGRAM_BINARY_TYPE => state.code.as_ref().map_or(CL_PROGRAM_BINARY_TYPE_NONE, |(_, kind)| *kind).into(),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            state.executables.first().map_or(0, |first| first.variable_bytes()).into()
        }
        _ => return Info::unknown(),
    })
}
