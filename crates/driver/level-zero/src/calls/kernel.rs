//! Kernels, with the arguments and sizes that are set for their next launch.

use std::sync::Arc;

use engine::{Argument, ContextId, Geometry, KernelInfo, MemoryKind};
use ir::ParameterKind;
use parking_lot::Mutex;
use protocol::Severity;
use runtime::{Attempt, Command, Dispatch, IndirectAccess, Lifetime, Misfit, Profile};

use super::{Image, Module, Sampler};
use crate::abi::*;

/// Beyond any parameter.
const LARGEST_VALUE: usize = 1 << 24;

pub struct Kernel {
    kernel: Arc<dyn engine::Kernel>,
    place: (ContextId, u32),
    profile: &'static Profile,
    settings: Mutex<Settings>,
    lifetime: Arc<Lifetime>,
}
object!(
    Kernel,
    "kernel",
    fn logged_name(&self) -> Option<&str> {
        Some(&self.kernel.info().name)
    }
);

#[derive(Clone)]
pub struct Settings {
    pub arguments: Vec<Option<Argument>>,
    pub group_size: [u32; 3],
    pub offset: [u32; 3],
    indirect_access: u32,
    /// Whether it may touch only what those flags, its arguments and residency allow.
    is_confined: bool,
    /// The ticket of a group size that was refused, until another is set.
    refusal: Option<u64>,
}

/// All that makes a command of a kernel.
#[derive(Clone)]
pub struct Launch {
    kernel: Arc<dyn engine::Kernel>,
    lifetime: Arc<Lifetime>,
    pub settings: Settings,
    pub groups: [u32; 3],
    dispatch: Dispatch,
}

impl Kernel {
    /// With what is set now.
    pub fn launch(&self, groups: [u32; 3], dispatch: Dispatch) -> Launch {
        let (kernel, lifetime) = (self.kernel.clone(), self.lifetime.clone());
        Launch { kernel, lifetime, settings: self.settings.lock().clone(), groups, dispatch }
    }
}

impl Launch {
    /// Its arguments then have to be set again.
    pub fn set_kernel(&mut self, kernel: &Kernel) {
        (self.kernel, self.lifetime) = (kernel.kernel.clone(), kernel.lifetime.clone());
        self.settings.indirect_access |= kernel.settings.lock().indirect_access;
        self.settings.arguments = vec![None; self.kernel.info().parameters.len()];
    }

    pub fn set_argument(&mut self, index: u32, size: usize, value: In<u8>) -> Result {
        let argument = read_argument(self.kernel.info(), index as usize, size, value)?;
        self.settings.arguments[index as usize] = Some(argument);
        Ok(())
    }

    pub fn command(self, (context, device): (ContextId, u32)) -> Result<Command> {
        let Launch { kernel, lifetime, settings, groups, dispatch } = self;
        let Settings { arguments, group_size, offset, indirect_access, is_confined, refusal } = settings;
        refusal.inspect(|ticket| ffi::runtime().ignore_refusal(*ticket));
        let unset = |index| {
            Code::ErrorInvalidArgument.because(format!("{} has not been set", kernel.info().argument_name(index)))
        };
        let arguments = arguments.into_iter().enumerate().map(|(index, set)| set.ok_or_else(|| unset(index)));
        let is_indirect = matches!(dispatch, Dispatch::Indirect(_));
        let is_used = |axis: &usize| is_indirect || groups[*axis] != 1 || group_size[*axis] != 1 || offset[*axis] != 0;
        let geometry = Geometry {
            dimensions: (0..3).rfind(is_used).map_or(1, |axis| axis as u32 + 1),
            group_count: groups.map(u64::from),
            group_size,
            missing: [0; 3],
            offset: offset.map(u64::from),
            sub_group_size: ffi::runtime().profile(device).sub_group_size(kernel.info()),
        };
        let (arguments, runtime) = (arguments.collect::<Result<Vec<_>>>()?, ffi::runtime());
        let sub_buffers = runtime.sycl_sub_buffers_among(&arguments);
        let command = runtime.launch((context, device), kernel, geometry, arguments, dispatch)?;
        let kinds = [0, 1, 2].map(|bit| indirect_access >> bit & 1 != 0 || !is_confined);
        let declared = IndirectAccess { kinds, listed: &[], advice: how_to_declare };
        Ok(runtime.confine(command.within(sub_buffers).needing(lifetime), declared))
    }
}

fn how_to_declare(kind: MemoryKind) -> String {
    format!(
        "give zeKernelSetIndirectAccess the flag ZE_KERNEL_INDIRECT_ACCESS_FLAG_{}, or keep the memory resident with \
         zeContextMakeMemoryResident",
        kind.name().to_uppercase()
    )
}

pub fn create(module: Handle<Module>, desc: In<KernelDesc>, handle: Out<Handle<Kernel>>) -> Result {
    let (module, name) = (module.get()?, desc.read()?.pKernelName.text()?);
    require!(module.has_kernel(&name), Code::ErrorInvalidKernelName, "the module has no kernel `{name}`");
    let kernel =
        ffi::runtime().kernel(&*module.program(), &name, &module.options).map_err(|_| Code::ErrorModuleBuildFailure)?;
    let settings = Settings {
        arguments: vec![None; kernel.info().parameters.len()],
        group_size: kernel.info().required_group_size.unwrap_or([1; 3]),
        offset: [0; 3],
        indirect_access: 0,
        is_confined: !runtime::caller_answers_for_rules(),
        refusal: None,
    };
    handle.write(Handle::new(Kernel {
        kernel,
        place: (module.context, module.device),
        profile: ffi::runtime().profile(module.device),
        settings: Mutex::new(settings),
        lifetime: Lifetime::new("a kernel", Some(&module.lifetime)),
    }))
}

pub fn destroy(kernel: Handle<Kernel>) -> Result {
    ffi::runtime().destroy(&kernel.get()?.lifetime);
    kernel.release()
}

pub fn set_argument(kernel: Handle<Kernel>, index: u32, size: usize, value: In<u8>) -> Result {
    let (kernel, index) = (kernel.get()?, index as usize);
    let argument = read_argument(kernel.kernel.info(), index, size, value)?;
    kernel.settings.lock().arguments[index] = Some(argument);
    Ok(())
}

/// A null value is zero, a null pointer, or that much local memory.
fn read_argument(kernel: &KernelInfo, index: usize, size: usize, value: In<u8>) -> Result<Argument> {
    let parameters = &kernel.parameters;
    require!(
        index < parameters.len(),
        Code::ErrorInvalidKernelArgumentIndex,
        "there is no argument {index}: the kernel takes {}",
        parameters.len()
    );
    let parameter = &parameters[index];
    let bytes = || -> Result<Vec<u8>> {
        require!(
            size > 0,
            Code::ErrorInvalidKernelArgumentSize,
            "the value of {} has no bytes",
            kernel.argument_name(index)
        );
        let bytes = if value.is_null() { vec![0; size.min(LARGEST_VALUE)] } else { value.bytes(size)? };
        // The specification leaves open whether a size has to be exact.
        let misfit = Misfit { function: "zeKernelSetArgumentValue", severity: Severity::Warning };
        Ok(ffi::runtime().fit_argument(kernel, index, bytes, misfit))
    };
    let handle = || value.bytes(size).map(|bytes| runtime::binary::little_endian(&bytes));
    Ok(match parameter.kind {
        ParameterKind::Value => Argument::Value(bytes()?),
        ParameterKind::Pointer if value.is_null() => Argument::Pointer(0),
        ParameterKind::Pointer => Argument::Pointer(runtime::binary::little_endian(&bytes()?)),
        ParameterKind::Image => Handle::<Image>::from_bits(handle()?).get()?.argument(),
        ParameterKind::Sampler => {
            Argument::Value(Handle::<Sampler>::from_bits(handle()?).get()?.0.to_ne_bytes().to_vec())
        }
        ParameterKind::Local => {
            require!(
                value.is_null(),
                Code::ErrorInvalidArgument,
                "{} is local memory, which takes a size and a null value",
                kernel.argument_name(index)
            );
            Argument::Local(size as u64)
        }
    })
}

pub fn set_group_size(kernel: Handle<Kernel>, x: u32, y: u32, z: u32) -> Result {
    let kernel = kernel.get()?;
    let mut settings = kernel.settings.lock();
    let fault = ffi::runtime().group_size_fault(kernel.profile, kernel.kernel.info(), [x, y, z]);
    settings.refusal = fault.map(|finding| {
        let arguments = &Vec::from_iter(settings.arguments.iter().flatten().cloned());
        ffi::runtime().decline_attempt(Attempt { place: kernel.place, kernel: &*kernel.kernel, arguments }, finding)
    });
    if settings.refusal.is_some() {
        return Err(Code::ErrorInvalidGroupSizeDimension.into());
    }
    settings.group_size = [x, y, z];
    Ok(())
}

pub fn suggest_group_size(
    kernel: Handle<Kernel>,
    x: u32,
    y: u32,
    z: u32,
    to_x: Out<u32>,
    to_y: Out<u32>,
    to_z: Out<u32>,
) -> Result {
    let kernel = kernel.get()?;
    require!(
        ![x, y, z].contains(&0),
        Code::ErrorInvalidGlobalWidthDimension,
        "the range {:?} has no work-items",
        [x, y, z]
    );
    let [x, y, z] = kernel.profile.suggest_group_size(kernel.kernel.info(), [x, y, z].map(u64::from));
    to_x.write(x).and(to_y.write(y)).and(to_z.write(z))
}

pub fn cooperative_groups(kernel: Handle<Kernel>, count: Out<u32>) -> Result {
    let kernel = kernel.get()?;
    let (info, settings) = (kernel.kernel.info(), kernel.settings.lock());
    let local_bytes = info.local_bytes_with(settings.arguments.iter().flatten());
    count.write(ffi::runtime().cooperative_groups(
        kernel.profile,
        info,
        settings.group_size.iter().product(),
        local_bytes,
    ))
}

pub fn set_offset(kernel: Handle<Kernel>, x: u32, y: u32, z: u32) -> Result {
    kernel.get()?.settings.lock().offset = [x, y, z];
    Ok(())
}

pub fn set_cache_config(kernel: Handle<Kernel>, _flags: u32) -> Result {
    kernel.get().map(drop)
}

/// The flags add up, as with Intel's driver.
pub fn set_indirect_access(kernel: Handle<Kernel>, flags: u32) -> Result {
    kernel.get()?.settings.lock().indirect_access |= flags;
    Ok(())
}

pub fn indirect_access(kernel: Handle<Kernel>, flags: Out<u32>) -> Result {
    flags.write(kernel.get()?.settings.lock().indirect_access)
}

/// `text` points at the caller's buffer.
pub fn attributes(kernel: Handle<Kernel>, size: Out<u32>, text: Out<Out<u8>>) -> Result {
    let kernel = kernel.get()?;
    let attributes = kernel.kernel.info().attributes() + "\0";
    text.get(0).unwrap_or_default().write_list(size, attributes.as_bytes())
}

pub fn properties(kernel: Handle<Kernel>, properties: Out<KernelProperties>) -> Result {
    let (kernel, header) = (kernel.get()?, properties.header()?);
    let (info, profile) = (kernel.kernel.info(), kernel.profile);
    let sub_group_size = profile.sub_group_size(info).max(1);
    if let Some(extension) = header.extension() {
        extension
            .answer(KernelPreferredGroupSizeProperties { preferredMultiple: sub_group_size, ..Default::default() })?;
    }
    if let Some(extension) = header.extension() {
        extension.answer(KernelMaxGroupSizePropertiesExt {
            maxGroupSize: profile.largest_group_of(info),
            ..Default::default()
        })?;
    }
    let narrow = |bytes: u64| u32::try_from(bytes).unwrap_or(u32::MAX);
    let [x, y, z] = info.required_group_size.unwrap_or_default();
    properties.answer(KernelProperties {
        numKernelArgs: info.parameters.len() as u32,
        requiredGroupSizeX: x,
        requiredGroupSizeY: y,
        requiredGroupSizeZ: z,
        requiredSubgroupSize: info.required_sub_group_size.unwrap_or(0),
        maxSubgroupSize: sub_group_size,
        maxNumSubgroups: profile.largest_group_of(info) / sub_group_size,
        localMemSize: narrow(info.local_bytes()),
        privateMemSize: narrow(info.private_bytes),
        ..Default::default()
    })
}

pub fn name(kernel: Handle<Kernel>, size: Out<usize>, text: Out<u8>) -> Result {
    text.write_text(size, &kernel.get()?.kernel.info().name)
}
