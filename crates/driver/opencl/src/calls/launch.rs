//! A kernel's arguments, and its launches.

use engine::{Argument, Geometry, RangeSet, SubBuffer};
use ir::ParameterKind;
use protocol::{Finding, Kind, Role, Severity};
use runtime::{Attempt, Misfit, Restriction};

use super::kernel::Setting;
use super::prelude::*;
use super::storage::UNMAP_FIRST;
use super::submission::Submission;
use super::{Events, Kernel, Memory, Queue, Sampler, indirect};

pub fn set_argument(kernel: Handle<Kernel>, index: u32, size: usize, value: In<u8>) -> Result {
    let kernel = kernel.get()?;
    let index = kernel.check_index(index)?;
    let (parameter, name) = (&kernel.info().parameters[index], || kernel.info().argument_name(index));
    let setting = match parameter.kind {
        ParameterKind::Local => {
            require!(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                "{} is local memory, which takes a size and a null value",
                name()
            );
            require!(size > 0, CL_INVALID_ARG_SIZE, "{} is local memory, and its size is 0", name());
            Setting::Plain(Argument::Local(size as u64))
        }
        ParameterKind::Pointer => {
            require!(
                size == size_of::<Handle<Memory>>(),
                CL_INVALID_ARG_SIZE,
                "{} takes a `cl_mem` of 8 bytes, not {size}",
                name()
            );
            match value.cast().get(0).map(Handle::<Memory>::from_bits).and_then(Handle::optional) {
                Some(memory) => {
                    require!(
                        memory.get()?.image.is_none(),
                        CL_INVALID_MEM_OBJECT,
                        "{} takes a buffer, and not an image",
                        name()
                    );
                    Setting::Memory(memory)
                }
                None => Setting::Plain(Argument::Pointer(0)),
            }
        }
        ParameterKind::Image => {
            require!(
                size == size_of::<Handle<Memory>>(),
                CL_INVALID_ARG_SIZE,
                "{} takes a `cl_mem` of 8 bytes, not {size}",
                name()
            );
            require!(!value.is_null(), CL_INVALID_ARG_VALUE, "the value of {} is null", name());
            let memory = Handle::<Memory>::from_bits(value.cast().read()?).get()?;
            memory.as_image()?;
            let access = kernel.declaration.as_ref().map_or("", |declaration| &declaration.parameters[index].access);
            let forbidding = match access {
                "read_only" => CL_MEM_WRITE_ONLY,
                "write_only" => CL_MEM_READ_ONLY,
                _ => 0,
            };
            require!(
                memory.flags & forbidding == 0,
                CL_INVALID_ARG_VALUE,
                "{} is `{access}`, which the image's flags forbid",
                name()
            );
            Setting::Memory(memory.handle)
        }
        ParameterKind::Sampler => {
            require!(
                size == size_of::<Handle<Sampler>>(),
                CL_INVALID_ARG_SIZE,
                "{} takes a `cl_sampler` of 8 bytes, not {size}",
                name()
            );
            require!(!value.is_null(), CL_INVALID_SAMPLER, "the value of {} is null", name());
            let sampler = Handle::<Sampler>::from_bits(value.cast().read()?).get()?;
            Setting::Plain(Argument::Value(sampler.bits().to_ne_bytes().to_vec()))
        }
        ParameterKind::Value => {
            let needed = parameter.size as usize;
            require!(size >= needed, CL_INVALID_ARG_SIZE, "{} takes {needed} bytes, not {size}", name());
            require!(!value.is_null(), CL_INVALID_ARG_VALUE, "the value of {} is null", name());
            let misfit = Misfit { function: "clSetKernelArg", severity: Severity::Error };
            Setting::Plain(Argument::Value(ffi::runtime().fit_argument(
                kernel.info(),
                index,
                value.bytes(size)?,
                misfit,
            )))
        }
    };
    kernel.arguments.lock()[index] = Some(setting);
    Ok(())
}

pub fn set_pointer(kernel: Handle<Kernel>, index: u32, address: Address) -> Result {
    let kernel = kernel.get()?;
    let index = kernel.check_index(index)?;
    let argument = match kernel.info().parameters[index] {
        ir::Parameter { kind: ParameterKind::Pointer, .. } => Argument::Pointer(address),
        ir::Parameter { kind: ParameterKind::Value, size: 8, .. } => Argument::Value(address.to_ne_bytes().to_vec()),
        _ => {
            return Err(CL_INVALID_ARG_VALUE
                .because(format!("{} is no pointer to global memory", kernel.info().argument_name(index))));
        }
    };
    kernel.arguments.lock()[index] = Some(Setting::Plain(argument));
    Ok(())
}

/// The bounds of an object that has only some of its allocation.
fn sub_buffer(memory: &Ref<Memory>, parameter: usize) -> Option<SubBuffer> {
    if memory.has_arbitrary_size {
        return ffi::runtime().sycl_sub_buffer(&memory.storage.allocation, memory.range.start, parameter);
    }
    let narrow =
        || SubBuffer { parameter, bytes: memory.range.clone(), noun: memory.noun(), created: memory.created.clone() };
    (memory.size() < memory.storage.allocation.size()).then(narrow)
}

/// What a kernel must not do through an argument, beyond what the engine knows of the allocation.
fn restrictions(memory: &Ref<Memory>, parameter: usize) -> Vec<Restriction> {
    let (allocation, noun) = (&memory.storage.allocation, memory.noun());
    let rule = |bytes: RangeSet, [reads, writes]: [bool; 2], finding: Finding| Restriction {
        allocation: allocation.clone(),
        parameter,
        start: memory.range.start,
        bytes,
        reads,
        writes,
        finding,
    };
    let created =
        |kind, what: String, how: String| Finding::error(kind, what).at(Role::Allocation, memory.created.clone(), how);
    let whole = || RangeSet::from(vec![memory.range.clone(); 1]);
    let mut rules = Vec::new();
    if memory.flags & CL_MEM_WRITE_ONLY != 0 {
        let finding =
            created(Kind::ApiMisuse, format!(", a write-only {noun}"), "created here with CL_MEM_WRITE_ONLY".into());
        rules.push(rule(whole(), [true, false], finding.help("create it with CL_MEM_READ_WRITE")));
    }
    if memory.flags & CL_MEM_READ_ONLY != 0 && !allocation.request.read_only {
        let finding =
            created(Kind::ReadOnlyWrite, format!(", a read-only {noun}"), "created here with CL_MEM_READ_ONLY".into());
        rules.push(rule(whole(), [false, true], finding.help("create it with CL_MEM_READ_WRITE")));
    }
    for mapping in memory.storage.mappings.lock().iter() {
        let finding = Finding::error(Kind::ApiMisuse, format!(" while its {noun} is mapped for {}", mapping.purpose()));
        let finding = finding.at(Role::Origin, mapping.stack.clone(), "mapped here").help(UNMAP_FIRST);
        rules.push(rule(mapping.bytes.clone(), [mapping.writes, true], finding));
    }
    rules
}

fn check_constant_size(kernel: &Kernel, index: usize, memory: &Memory, device: u32) -> Result {
    let is_constant =
        kernel.declaration.as_ref().is_some_and(|declared| declared.parameters[index].space == ir::Space::Constant);
    let (size, most) = (memory.size(), ffi::runtime().profile(device).constant_memory);
    if is_constant && size > most {
        let message = format!(
            "{} is {size} bytes of constant memory, but the device has {most}",
            kernel.info().argument_name(index)
        );
        return Err(CL_OUT_OF_RESOURCES.with(Finding::error(Kind::ResourceLimit, message)));
    }
    Ok(())
}

/// The sizes along all three axes.
fn along_axes(dimensions: u32, sizes: In<usize>, default: u64) -> [u64; 3] {
    let given = |axis| (axis < dimensions as usize).then(|| sizes.get(axis)).flatten();
    std::array::from_fn(|axis| given(axis).map_or(default, |size| size as u64))
}

fn check_dimensions(dimensions: u32) -> Result {
    require!(
        (1..=3).contains(&dimensions),
        CL_INVALID_WORK_DIMENSION,
        "a range has 1 to 3 dimensions, not {dimensions}"
    );
    Ok(())
}

pub fn suggest_group_size(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: u32,
    _offset: In<usize>,
    global: In<usize>,
    local: Out<usize>,
) -> Result {
    let (profile, kernel) = (ffi::runtime().profile(queue.get()?.inner.device), kernel.get()?);
    check_dimensions(dimensions)?;
    let global = along_axes(dimensions, global, u64::from(!global.is_null()));
    require!(!global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "the range has no work-items");
    require!(!local.is_null(), CL_INVALID_VALUE, "`suggested_local_work_size` is null");
    local
        .write_all(&profile.suggest_group_size(kernel.info(), global).map(|size| size as usize)[..dimensions as usize]);
    Ok(())
}

fn geometry(
    kernel: &Kernel,
    attempt: Attempt,
    dimensions: u32,
    [offset, global, local]: [In<usize>; 3],
) -> Result<Geometry> {
    let (profile, info) = (ffi::runtime().profile(attempt.place.1), kernel.info());
    check_dimensions(dimensions)?;
    let (shown, read) = (dimensions as usize, |sizes, default| along_axes(dimensions, sizes, default));
    // No sizes are an empty range.
    let (offset, global) = (read(offset, 0), read(global, u64::from(!global.is_null())));
    let fits = (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some());
    require!(fits, CL_INVALID_GLOBAL_OFFSET, "the offset and the size of the range add up to more than 64 bits hold");
    let group_size = match local.is_null() {
        true => profile.suggest_group_size(info, global.map(|size| size.max(1))),
        false => read(local, 1).map(|size| u32::try_from(size).unwrap_or(u32::MAX)),
    };
    if let Some(finding) = ffi::runtime().group_size_fault(profile, info, group_size) {
        ffi::runtime().decline_attempt(attempt, finding);
        return Err(CL_INVALID_WORK_GROUP_SIZE.into());
    }
    let group_count = std::array::from_fn(|axis| global[axis].div_ceil(group_size[axis].into()));
    let missing = std::array::from_fn(|axis| {
        let size = group_size[axis];
        (size - (global[axis] % u64::from(size)) as u32) % size
    });
    if missing != [0; 3] && kernel.program.needs_uniform_groups() {
        let (group, global) = (&group_size[..shown], &global[..shown]);
        let failure = CL_INVALID_WORK_GROUP_SIZE
            .because(format!("the work-group size {group:?} does not divide the global size {global:?}"));
        let (code, finding) = failure.into_finding("clEnqueueNDRangeKernel");
        finding.into_iter().for_each(|finding| _ = ffi::runtime().decline_attempt(attempt, finding));
        return Err(code.into());
    }
    Ok(Geometry { dimensions, group_count, group_size, missing, offset, sub_group_size: profile.sub_group_size(info) })
}

fn launch(
    submission: Submission,
    kernel: Handle<Kernel>,
    shape: impl FnOnce(&Kernel, Attempt) -> Result<Geometry>,
) -> Result {
    let (kernel, queue) = (kernel.get()?, submission.queue.clone());
    let (info, device) = (kernel.info(), queue.inner.device);
    queue.context.owns("kernel", &kernel.program.context)?;
    let position = kernel.program.position(Handle::of(device))?;
    let (mut arguments, mut sub_buffers, mut rules, mut objects) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let settings = kernel.arguments.lock().clone();
    for (index, setting) in settings.into_iter().enumerate() {
        let unset = || CL_INVALID_KERNEL_ARGS.because(format!("{} has not been set", info.argument_name(index)));
        arguments.push(match setting.ok_or_else(unset)? {
            Setting::Plain(argument) => argument,
            Setting::Memory(memory) => {
                let memory = submission.memory(memory)?;
                check_constant_size(&kernel, index, &memory, device)?;
                sub_buffers.extend(sub_buffer(&memory, index));
                rules.extend(restrictions(&memory, index));
                objects.push(memory.clone());
                memory.image.map_or(Argument::Pointer(memory.address()), |image| image.argument(memory.address()))
            }
        });
    }
    let (code, place) = (kernel.code[position].clone(), (queue.context.id, device));
    let geometry = shape(&kernel, Attempt { place, kernel: &*code, arguments: &arguments })?;
    quirks::dpcpp::buffer::forget_twins();
    let command = ffi::runtime().launch(place, code, geometry, arguments, runtime::Dispatch::Plain)?;
    submission.submit(indirect::confine(command.within(sub_buffers).restricted(rules), &kernel))
}

pub fn range(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: u32,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    events: Events,
) -> Result {
    let submission = Submission::new(queue, CL_COMMAND_NDRANGE_KERNEL, events)?;
    launch(submission, kernel, |kernel, attempt| geometry(kernel, attempt, dimensions, [offset, global, local]))
}

pub fn task(queue: Handle<Queue>, kernel: Handle<Kernel>, events: Events) -> Result {
    launch(Submission::new(queue, CL_COMMAND_TASK, events)?, kernel, |kernel, attempt| {
        Ok(Geometry::single(ffi::runtime().profile(attempt.place.1).sub_group_size(kernel.info())))
    })
}
