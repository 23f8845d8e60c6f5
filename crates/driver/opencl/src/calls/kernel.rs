//! Kernels, and what a program can ask about them.

use engine::{Argument, Declaration, KernelInfo};
use runtime::Profile;

use super::prelude::*;
use super::{Device, Memory, Program};

pub struct Kernel {
    pub program: Ref<Program>,
    /// One for each of the program's devices.
    pub code: Vec<Arc<dyn engine::Kernel>>,
    /// Only a kernel from source has one.
    pub declaration: Option<Declaration>,
    pub arguments: Mutex<Vec<Option<Setting>>>,
    pub declared: Mutex<Declared>,
    /// Whether it may touch only its arguments and what is declared.
    pub is_confined: bool,
    attached: Arc<()>,
}
object!(
    Kernel,
    "kernel",
    CL_INVALID_KERNEL,
    fn logged_name(&self) -> Option<&str> {
        Some(&self.info().name)
    }
);

/// What an argument is set to.
#[derive(Clone)]
pub enum Setting {
    Plain(Argument),
    /// A kernel does not keep its memory objects alive.
    Memory(Handle<Memory>),
}

/// The memory that a kernel may reach through stored pointers.
#[derive(Clone, Default)]
pub struct Declared {
    /// All host, all device and all shared memory.
    pub kinds: [bool; 3],
    /// Pointers to SVM, and to USM.
    pub lists: [Vec<Address>; 2],
}

impl Kernel {
    pub fn info(&self) -> &KernelInfo {
        self.code[0].info()
    }

    fn profile(&self, device: Handle<Device>) -> Result<&'static Profile> {
        let devices = &self.program.devices;
        let device = if device.optional().is_none() && devices.len() == 1 { devices[0] } else { device };
        require!(devices.contains(&device), CL_INVALID_DEVICE, "the device is not one of the kernel's");
        Ok(ffi::runtime().profile(device.index()?))
    }

    pub fn check_index(&self, index: u32) -> Result<usize> {
        let KernelInfo { name, parameters, .. } = self.info();
        require!(
            (index as usize) < parameters.len(),
            CL_INVALID_ARG_INDEX,
            "there is no argument {index}: `{name}` takes {}",
            parameters.len()
        );
        Ok(index as usize)
    }
}

fn new(program: &Ref<Program>, name: &str) -> Result<Kernel> {
    let executables = program.executables()?;
    let options = program.state.lock().options.clone();
    let code = executables.iter().map(|executable| ffi::runtime().kernel(&**executable, name, &options));
    let code = code.collect::<std::result::Result<Vec<_>, _>>().map_err(|_| CL_INVALID_PROGRAM_EXECUTABLE)?;
    let arguments = Mutex::new(vec![None; code[0].info().parameters.len()]);
    let (declaration, attached) = (executables[0].declaration(name), program.attached.clone());
    let (declared, is_confined) = (Mutex::default(), !runtime::caller_answers_for_rules());
    Ok(Kernel { program: program.clone(), code, declaration, arguments, declared, is_confined, attached })
}

pub fn create(program: Handle<Program>, name: In<u8>) -> Result<Handle<Kernel>> {
    let program = program.get()?;
    let names = program.executables()?[0].kernel_names();
    let name = name.required("kernel_name")?.text()?;
    require!(names.contains(&name), CL_INVALID_KERNEL_NAME, "the program has no kernel `{name}`");
    Ok(Handle::new(new(&program, &name)?))
}

pub fn create_all(program: Handle<Program>, room: u32, kernels: Out<Handle<Kernel>>, count: Out<u32>) -> Result {
    let program = program.get()?;
    let names = program.executables()?[0].kernel_names();
    if !kernels.is_null() {
        require!(
            room as usize >= names.len(),
            CL_INVALID_VALUE,
            "the program has {} kernels, but there is room for {room}",
            names.len()
        );
        let made = names.iter().map(|name| new(&program, name)).collect::<Result<Vec<_>>>()?;
        kernels.write_all(&made.into_iter().map(Handle::new).collect::<Vec<_>>());
    }
    count.write_if_wanted(names.len() as u32);
    Ok(())
}

pub fn duplicate(kernel: Handle<Kernel>) -> Result<Handle<Kernel>> {
    let kernel = kernel.get()?;
    let arguments = Mutex::new(kernel.arguments.lock().clone());
    let (program, code, declaration) = (kernel.program.clone(), kernel.code.clone(), kernel.declaration.clone());
    let (declared, is_confined) = (Mutex::new(kernel.declared.lock().clone()), kernel.is_confined);
    let attached = kernel.attached.clone();
    Ok(Handle::new(Kernel { program, code, declaration, arguments, declared, is_confined, attached }))
}

pub fn info(handle: Handle<Kernel>, name: u32) -> Result<Info> {
    let kernel = handle.get()?;
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => kernel.info().name.as_str().into(),
        CL_KERNEL_NUM_ARGS => (kernel.info().parameters.len() as u32).into(),
        CL_KERNEL_REFERENCE_COUNT => handle.count().into(),
        CL_KERNEL_CONTEXT => kernel.program.context.handle.into(),
        CL_KERNEL_PROGRAM => kernel.program.handle.into(),
        CL_KERNEL_ATTRIBUTES => {
            let hints = kernel.declaration.as_ref().map_or("", |declaration| &declaration.hints);
            format!("{} {hints}", kernel.info().attributes()).trim().into()
        }
        _ => return Info::unknown(),
    })
}

pub fn argument_info(kernel: Handle<Kernel>, index: u32, name: u32) -> Result<Info> {
    let kernel = kernel.get()?;
    let index = kernel.check_index(index)?;
    let is_asked_for = kernel.program.state.lock().options.contains("-cl-kernel-arg-info");
    let parameter = &kernel
        .declaration
        .as_ref()
        .filter(|_| is_asked_for || kernel.program.text.is_none())
        .ok_or(CL_KERNEL_ARG_INFO_NOT_AVAILABLE)?
        .parameters[index];
    let qualifier = |word: &str| match word {
        "const" => CL_KERNEL_ARG_TYPE_CONST,
        "restrict" => CL_KERNEL_ARG_TYPE_RESTRICT,
        "volatile" => CL_KERNEL_ARG_TYPE_VOLATILE,
        _ => 0,
    };
    Ok(match name {
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => match parameter.space {
            ir::Space::Global => CL_KERNEL_ARG_ADDRESS_GLOBAL.into(),
            ir::Space::Local => CL_KERNEL_ARG_ADDRESS_LOCAL.into(),
            ir::Space::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT.into(),
            ir::Space::Private => CL_KERNEL_ARG_ADDRESS_PRIVATE.into(),
        },
        CL_KERNEL_ARG_ACCESS_QUALIFIER => match parameter.access.as_str() {
            "read_only" => CL_KERNEL_ARG_ACCESS_READ_ONLY.into(),
            "write_only" => CL_KERNEL_ARG_ACCESS_WRITE_ONLY.into(),
            "read_write" => CL_KERNEL_ARG_ACCESS_READ_WRITE.into(),
            _ => CL_KERNEL_ARG_ACCESS_NONE.into(),
        },
        CL_KERNEL_ARG_TYPE_NAME => parameter.type_name.as_str().into(),
        CL_KERNEL_ARG_TYPE_QUALIFIER => parameter.qualifiers.split(' ').map(qualifier).sum::<u64>().into(),
        CL_KERNEL_ARG_NAME => parameter.name.as_str().into(),
        _ => return Info::unknown(),
    })
}

pub fn work_group_info(kernel: Handle<Kernel>, device: Handle<Device>, name: u32) -> Result<Info> {
    let kernel = kernel.get()?;
    let (profile, info) = (kernel.profile(device)?, kernel.info());
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => (profile.largest_group_of(info) as usize).into(),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Info::list(info.required_group_size.unwrap_or_default().map(u64::from)),
        CL_KERNEL_LOCAL_MEM_SIZE => {
            let settings = kernel.arguments.lock();
            let plain =
                settings.iter().filter_map(|set| if let Some(Setting::Plain(it)) = set { Some(it) } else { None });
            info.local_bytes_with(plain).into()
        }
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => u64::from(profile.sub_group_size(info)).into(),
        CL_KERNEL_PRIVATE_MEM_SIZE => info.private_bytes.into(),
        CL_KERNEL_SPILL_MEM_SIZE_INTEL => 0u64.into(),
        _ => return Info::unknown(),
    })
}

pub fn sub_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: u32,
    input_size: usize,
    input: In<u8>,
) -> Result<Info> {
    let kernel = kernel.get()?;
    let profile = kernel.profile(device)?;
    let (size, largest) =
        (u64::from(profile.sub_group_size(kernel.info()).max(1)), u64::from(profile.largest_group_of(kernel.info())));
    let product = || {
        require!(
            [8, 16, 24].contains(&input_size),
            CL_INVALID_VALUE,
            "an input of {input_size} bytes is not one to three sizes"
        );
        Ok(input.cast().list(input_size / 8, "input_value")?.into_iter().fold(1, u64::saturating_mul))
    };
    Ok(match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product().map(|_| size)?.into(),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => product()?.div_ceil(size).into(),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let items = product()?.saturating_mul(size);
            Info::Sizes(if (1..=largest).contains(&items) { [items, 1, 1] } else { [0; 3] })
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => (largest / size).into(),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => 0u64.into(),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => u64::from(kernel.info().required_sub_group_size.unwrap_or(0)).into(),
        _ => return Info::unknown(),
    })
}
