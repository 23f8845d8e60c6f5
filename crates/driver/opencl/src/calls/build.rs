//! Compiling, linking and building programs.

use engine::{BuildError, Source};
use protocol::{Finding, Kind};

use super::context::check_user_data;
use super::prelude::*;
use super::{Context, Device, Program, extensions};
use crate::compiler::{self, Job};

const LINK_OPTIONS: &[&str] = &[
    "-create-library",
    "-enable-link-options",
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-no-signed-zeroes",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-no-subgroup-ifp",
];

/// The devices that a call names, or all.
fn chosen_devices(all: &[Handle<Device>], count: u32, list: In<Handle<Device>>) -> Result<Vec<Handle<Device>>> {
    require!((count == 0) == list.is_null(), CL_INVALID_VALUE, "`num_devices` and `device_list` disagree");
    let listed = list.list(count as usize, "device_list")?;
    require!(
        listed.iter().all(|device| all.contains(device)),
        CL_INVALID_DEVICE,
        "a device is not one of the program's"
    );
    Ok(if listed.is_empty() { all.to_vec() } else { listed })
}

/// Runs one of the three steps, keeps its result in the program, and tells the program's callback.
fn step(
    program: &Ref<Program>,
    options: &str,
    notify: Notify<Program>,
    user_data: Address,
    work: impl FnOnce() -> Result,
) -> Result {
    check_user_data(notify.is_some(), user_data)?;
    require!(Arc::strong_count(&program.attached) == 1, CL_INVALID_OPERATION, "the program still has kernels");
    let mut state = program.state.lock();
    (state.options, state.log, state.executables) = (options.into(), String::new(), Vec::new());
    drop(state);
    let result = work();
    program.state.lock().status = if result.is_ok() { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR };
    notify.inspect(|notify| notify(program.handle, user_data));
    result
}

/// Programs try code out to see whether it builds, so a failure is only a warning.
fn failed(program: &Program, code: Code, log: &str) -> Failure {
    program.state.lock().log += log;
    let mut errors = log.lines().filter(|line| line.contains("error: ")).take(5).peekable();
    let finding = Finding::warning(Kind::ApiMisuse, "the program does not build");
    let finding = if errors.peek().is_none() { finding.note(log.trim()) } else { errors.fold(finding, Finding::note) };
    code.with(finding)
}

/// The code of a program that has source or SPIR-V.
fn translate(
    program: &Program,
    options: &str,
    headers: &[(String, String)],
    [bad_option, failure]: [Code; 2],
) -> Result<Option<Source>> {
    let Some(source) = &program.text else { return Ok(program.spirv_source()) };
    let profile = ffi::runtime().profile(program.devices[0].index()?);
    let features = [extensions::of(profile), extensions::features(profile)].concat();
    let (job, setup) = (Job { source, options, headers, features: &features }, ffi::setup());
    match setup.while_compiling(protocol::Compilation::Program, || compiler::compile(&job, setup.settings)) {
        Ok(compiled) => {
            program.state.lock().log = compiled.log;
            Ok(Some(Source::Llvm(vec![compiled.assembly.into()])))
        }
        Err(compiler::Error::Option(message)) => {
            program.state.lock().log.clone_from(&message);
            Err(bad_option.because(message))
        }
        Err(compiler::Error::Source(log)) => Err(failed(program, failure, &log)),
        Err(compiler::Error::Unsupported(log)) => {
            program.state.lock().log.clone_from(&log);
            Err(failure.with(Finding::error(Kind::Unsupported, log)))
        }
    }
}

fn make_executable(program: &Program, source: Source, failure: Code) -> Result {
    let build = |device: &Handle<Device>| {
        let logged = |error: BuildError| {
            program.state.lock().log += &error.to_string();
            failure
        };
        let built = ffi::runtime().build(source.clone(), program.context.id, device.index()?).map_err(logged)?;
        let missing = match source {
            Source::Llvm(_) => built.missing_imports(),
            Source::Spirv(_) => ffi::runtime().check_imports(&*built).map(|()| Vec::new()).map_err(logged)?,
        };
        match missing.first() {
            Some(name) => Err(failed(program, failure, &format!("error: `{name}` is used, but not defined\n"))),
            None => Ok(built),
        }
    };
    let executables = program.devices.iter().map(build).collect::<Result<_>>()?;
    let mut state = program.state.lock();
    (state.executables, state.code) = (executables, Some((source, CL_PROGRAM_BINARY_TYPE_EXECUTABLE)));
    Ok(())
}

pub fn build(
    program: Handle<Program>,
    count: u32,
    devices: In<Handle<Device>>,
    options: In<u8>,
    notify: Notify<Program>,
    user_data: Address,
) -> Result {
    let (program, options) = (program.get()?, options.text().unwrap_or_default());
    chosen_devices(&program.devices, count, devices)?;
    step(&program, &options, notify, user_data, || {
        let translated = translate(&program, &options, &[], [CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE])?;
        let source = translated.or_else(|| program.state.lock().code.clone().map(|(source, _)| source));
        let source = source.ok_or_else(|| CL_INVALID_OPERATION.because("the program has no code"))?;
        make_executable(&program, source, CL_BUILD_PROGRAM_FAILURE)
    })
}

pub fn compile(
    program: Handle<Program>,
    count: u32,
    devices: In<Handle<Device>>,
    options: In<u8>,
    header_count: u32,
    headers: In<Handle<Program>>,
    names: In<In<u8>>,
    notify: Notify<Program>,
    user_data: Address,
) -> Result {
    let (program, options, header_count) = (program.get()?, options.text().unwrap_or_default(), header_count as usize);
    chosen_devices(&program.devices, count, devices)?;
    let agree = (header_count == 0) == headers.is_null() && headers.is_null() == names.is_null();
    require!(agree, CL_INVALID_VALUE, "`num_input_headers` and the lists of headers disagree");
    let header = |(name, header): (In<u8>, Handle<Program>)| {
        Ok((name.text().unwrap_or_default(), header.get()?.text.clone().unwrap_or_default()))
    };
    let pairs =
        names.list(header_count, "header_include_names")?.into_iter().zip(headers.list(header_count, "input_headers")?);
    let headers = pairs.map(header).collect::<Result<Vec<_>>>()?;
    require!(
        program.text.is_some() || program.spirv.is_some(),
        CL_INVALID_OPERATION,
        "the program has neither source nor SPIR-V"
    );
    step(&program, &options, notify, user_data, || {
        let source =
            translate(&program, &options, &headers, [CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE])?;
        program.state.lock().code = source.map(|source| (source, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT));
        Ok(())
    })
}

fn join(inputs: &[Handle<Program>]) -> Result<Source> {
    let mut joined = None;
    for input in inputs {
        let code =
            input.get()?.state.lock().code.clone().filter(|(_, kind)| *kind != CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
        let (source, _) =
            code.ok_or_else(|| CL_INVALID_OPERATION.because("an input is neither a compiled program nor a library"))?;
        joined = Some(match (joined, source) {
            (None, source) => source,
            (Some(Source::Spirv(first)), Source::Spirv(second)) => Source::Spirv([first, second].concat()),
            (Some(Source::Llvm(first)), Source::Llvm(second)) => Source::Llvm([first, second].concat()),
            _ => return Err(CL_LINK_PROGRAM_FAILURE.lacking("linking OpenCL C with SPIR-V")),
        });
    }
    joined.ok_or_else(|| CL_INVALID_VALUE.because("`num_input_programs` is 0"))
}

/// A program that fails to link is returned all the same, for its log.
pub fn link(
    context: Handle<Context>,
    count: u32,
    devices: In<Handle<Device>>,
    options: In<u8>,
    input_count: u32,
    inputs: In<Handle<Program>>,
    notify: Notify<Program>,
    user_data: Address,
    code: Out<Code>,
) -> Result<Handle<Program>> {
    let mut handle = Handle::default();
    let result = (|| {
        let (context, options) = (context.get()?, options.text().unwrap_or_default());
        let devices = chosen_devices(&context.devices, count, devices)?;
        check_user_data(notify.is_some(), user_data)?;
        let source = join(&inputs.list(input_count as usize, "input_programs")?)?;
        // Runtimes pass a vendor's options along with SPIR-V.
        let unknown =
            options.split_whitespace().find(|word| matches!(source, Source::Llvm(_)) && !LINK_OPTIONS.contains(word));
        require!(
            unknown.is_none(),
            CL_INVALID_LINKER_OPTIONS,
            "`{}` is not an option of the linker",
            unknown.unwrap_or_default()
        );
        handle = Handle::new(Program::new(context, devices, None));
        let program = handle.get()?;
        step(&program, &options, notify, user_data, || {
            if !options.contains("-create-library") {
                return make_executable(&program, source, CL_LINK_PROGRAM_FAILURE);
            }
            program.state.lock().code = Some((source, CL_PROGRAM_BINARY_TYPE_LIBRARY));
            Ok(())
        })
    })();
    code.write_if_wanted(result.as_ref().map_or_else(|failure| failure.code, |()| CL_SUCCESS));
    match result {
        Err(failure) if handle.optional().is_none() => return Err(failure),
        Err(failure) => _ = failure.report("clLinkProgram"),
        Ok(()) => {}
    }
    Ok(handle)
}
