//! Modules and build logs.

use std::ffi::CString;
use std::sync::Arc;

use engine::{ContextId, Program, Source, SpirvModule};
use parking_lot::RwLock;
use runtime::{Lifetime, binary};

use super::{Context, Device};
use crate::abi::*;

const SPIRV: u32 = 0;
const NATIVE: u32 = 1;

pub struct Module {
    pub context: ContextId,
    pub device: u32,
    source: Source,
    pub options: String,
    kernel_names: Vec<CString>,
    /// Modules that are linked come to share one program.
    program: RwLock<Arc<dyn Program>>,
    pub lifetime: Arc<Lifetime>,
}
object!(Module, "module");

pub struct BuildLog(String);
object!(BuildLog, "build log");

impl Module {
    pub fn program(&self) -> Arc<dyn Program> {
        self.program.read().clone()
    }

    pub fn has_kernel(&self, name: &str) -> bool {
        self.kernel_names.iter().any(|own| own.as_bytes() == name.as_bytes())
    }
}

/// Gives the caller a log, if it wants one, however the build went.
fn logged<T>(log: Out<Handle<BuildLog>>, built: std::result::Result<T, (Failure, String)>) -> Result<T> {
    if !log.is_null() {
        log.write(Handle::new(BuildLog(built.as_ref().err().map(|(_, text)| text.clone()).unwrap_or_default())))?;
    }
    built.map_err(|(failure, _)| failure)
}

fn read_input(input: In<u8>, size: usize, constants: In<ModuleConstants>) -> Result<SpirvModule> {
    require!(size > 0, Code::ErrorInvalidSize, "the module has 0 bytes");
    let bytes = input.bytes(size)?;
    let constants = constants.get(0).unwrap_or_default();
    let sizes = if constants.numConstants > 0 { binary::constant_sizes(&bytes) } else { Default::default() };
    let mut specializations = Vec::new();
    for index in 0..constants.numConstants as usize {
        let id = constants.pConstantIds.at(index).read()?;
        if let Some(size) = sizes.get(&id) {
            let value = constants.pConstantValues.at(index).read()?.bytes(*size)?;
            specializations.push((id, binary::little_endian(&value)));
        }
    }
    Ok(SpirvModule { bytes: bytes.into(), specializations })
}

fn read_inputs(desc: ModuleDesc) -> Result<Vec<SpirvModule>> {
    require!(
        [SPIRV, NATIVE].contains(&desc.format),
        Code::ErrorInvalidEnumeration,
        "{} is not a format of modules",
        desc.format
    );
    let Some(program) = desc.header.extension::<ModuleProgramExpDesc>() else {
        return Ok(vec![read_input(desc.pInputModule, desc.inputSize, desc.pConstants)?]);
    };
    let program = program.read()?;
    require!(program.count > 0, Code::ErrorInvalidSize, "the program has 0 modules");
    let input = |index| {
        let constants = program.pConstants.get(index).unwrap_or_default();
        read_input(program.pInputModules.at(index).read()?, program.inputSizes.at(index).read()?, constants)
    };
    (0..program.count as usize).map(input).collect()
}

fn read_options(desc: ModuleDesc) -> String {
    let program = desc.header.extension::<ModuleProgramExpDesc>().and_then(|program| program.get(0));
    let own =
        program.into_iter().flat_map(|it| (0..it.count as usize).filter_map(move |index| it.pBuildFlags.get(index)));
    own.chain([desc.pBuildFlags]).filter_map(|flags| flags.text().ok()).collect::<Vec<_>>().join(" ")
}

/// One of ours, or a real GPU's. Those that our OpenCL driver has made end in one more byte.
fn from_native(inputs: &[SpirvModule]) -> std::result::Result<Source, (Failure, String)> {
    let source = |SpirvModule { bytes, .. }: &SpirvModule| {
        let own = binary::unpack(bytes).or_else(|| binary::unpack(bytes.split_last()?.1));
        own.map_or_else(|| ffi::runtime().source_of_native(bytes), Ok)
    };
    let sources: std::result::Result<_, _> = inputs.iter().map(source).collect();
    joined(sources.map_err(|log| (Code::ErrorInvalidNativeBinary.into(), log))?, Code::ErrorInvalidNativeBinary)
}

/// There has to be one at least. Fails with that code unless all are in one language.
fn joined(sources: Vec<Source>, code: Code) -> std::result::Result<Source, (Failure, String)> {
    let all = sources.into_iter().map(Some).reduce(|all, next| match (all?, next?) {
        (Source::Spirv(all), Source::Spirv(next)) => Some(Source::Spirv([all, next].concat())),
        (Source::Llvm(all), Source::Llvm(next)) => Some(Source::Llvm([all, next].concat())),
        _ => None,
    });
    let log = "gpugrind cannot link OpenCL C with SPIR-V";
    all.flatten().ok_or_else(|| (code.with(protocol::Blame::Gap.finding(log)), log.to_owned()))
}

pub fn create(
    context: Handle<Context>,
    device: Handle<Device>,
    desc: In<ModuleDesc>,
    module: Out<Handle<Module>>,
    log: Out<Handle<BuildLog>>,
) -> Result {
    let build = || {
        let unlogged = |failure| (failure, "an argument of the call is wrong".to_owned());
        let (context, device) = (Context::id(context).map_err(unlogged)?, device.index().map_err(unlogged)?);
        let desc = module.write(Handle::NULL).and(desc.read()).map_err(unlogged)?;
        let inputs = read_inputs(desc).map_err(unlogged)?;
        let source = match desc.format {
            NATIVE => from_native(&inputs)?,
            _ => Source::Spirv(inputs),
        };
        let program = ffi::runtime().build(source.clone(), context, device);
        let program = program.map_err(|error| (Code::ErrorModuleBuildFailure.into(), error.to_string()))?;
        let kernel_names = program.kernel_names().into_iter().filter_map(|name| CString::new(name).ok()).collect();
        let (options, lifetime) = (read_options(desc), Lifetime::new("a module", None));
        Ok(Module { context, device, source, options, kernel_names, program: RwLock::new(program), lifetime })
    };
    module.write(Handle::new(logged(log, build())?))
}

pub fn destroy(module: Handle<Module>) -> Result {
    ffi::runtime().destroy(&module.get()?.lifetime);
    module.release()
}

pub fn link(count: u32, modules: In<Handle<Module>>, log: Out<Handle<BuildLog>>) -> Result {
    let modules = modules.to_vec(count as usize)?.into_iter().map(Handle::get).collect::<Result<Vec<_>>>()?;
    let first = modules.first().ok_or_else(|| Code::ErrorInvalidSize.because("no module is given"))?;
    let build = || {
        let failed = |error: engine::BuildError| (Code::ErrorModuleLinkFailure.into(), error.to_string());
        let is_open = |module: &ffi::Ref<Module>| !module.program().missing_imports().is_empty();
        if !modules.iter().any(is_open) {
            return Ok(());
        }
        let sources = modules.iter().map(|module| module.source.clone()).collect();
        let source = joined(sources, Code::ErrorModuleLinkFailure)?;
        let program = match modules.len() {
            1 => first.program(),
            _ => ffi::runtime().build(source, first.context, first.device).map_err(failed)?,
        };
        ffi::runtime().check_imports(&*program).map_err(failed)?;
        modules.iter().for_each(|module| *module.program.write() = program.clone());
        Ok(())
    };
    logged(log, build())
}

pub fn native_binary(module: Handle<Module>, size: Out<usize>, bytes: Out<u8>) -> Result {
    bytes.write_bytes(size, &binary::pack(&module.get()?.source))
}

/// Runtimes ask for variables that a module may lack, so that is no finding.
pub fn global(module: Handle<Module>, name: In<u8>, size: Out<usize>, address: Out<Address>) -> Result {
    let variable = module.get()?.program().global(&name.text()?).ok_or(Code::ErrorInvalidArgument)?;
    size.write_if_wanted(variable.size() as usize);
    address.write_if_wanted(variable.address);
    Ok(())
}

pub fn kernel_names(module: Handle<Module>, count: Out<u32>, names: Out<Address>) -> Result {
    names.write_list(count, &module.get()?.kernel_names.iter().map(|name| name.as_ptr() as Address).collect::<Vec<_>>())
}

pub fn properties(module: Handle<Module>, properties: Out<ModuleProperties>) -> Result {
    let has_imports = !module.get()?.program().missing_imports().is_empty();
    properties.answer(ModuleProperties { flags: has_imports.into(), ..Default::default() })
}

pub fn destroy_log(log: Handle<BuildLog>) -> Result {
    log.release()
}

pub fn log_text(log: Handle<BuildLog>, size: Out<usize>, text: Out<u8>) -> Result {
    text.write_text(size, &log.get()?.0)
}
