//! Makes seeds of the modules in built programs, and of the launches that the tests have saved:
//! `seeds CORPORA PROGRAM...`.

use std::error::Error;
use std::fs;
use std::path::Path;

use capture::{Capture, Code};
use engine::{Source, SpirvModule};
use quirks::dpcpp::Form;

/// Larger ones take too long for each run.
const LARGEST: usize = 48 << 10;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [corpora, programs @ ..] = &arguments[..] else { return Err("usage: seeds CORPORA PROGRAM...".into()) };
    for (number, program) in programs.iter().enumerate() {
        let file = fs::read(program)?;
        let modules = [images::modules(&file, Form::Spirv), images::region_modules(&file)].into_iter().flatten();
        for (part, module) in modules.flatten().filter(|module| module.len() <= LARGEST).enumerate() {
            let path = |target: &str| Path::new(corpora).join(format!("{target}/program-{number}-{part}"));
            fs::write(path("spirv"), &module)?;
            let module = SpirvModule { bytes: module.into(), specializations: vec![(1, 2)] };
            fs::write(path("native"), runtime::binary::pack(&Source::Spirv(vec![module])))?;
        }
    }
    for entry in fs::read_dir(Path::new(corpora).join("launch"))? {
        let path = entry?.path();
        if path.extension().is_some_and(|end| end == "whole") {
            bare_parts(&fs::read(&path)?).map(|seed| fs::write(path.with_extension("bare"), seed)).transpose()?;
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// Without its code, its sources and its data, which the reader does not look into.
fn bare_parts(file: &[u8]) -> Option<Vec<u8>> {
    let mut saved = Capture::read(file, LARGEST as u64 / 4).ok()?;
    let mut parts = Vec::from_iter((0..).map_while(|part| Some(vec![0; saved.unpack(part).ok()?.len()])));
    match &saved.launch.code {
        Code::Spirv(modules) => modules.iter().for_each(|(part, _)| parts[*part].clear()),
        Code::Llvm(units) => units.iter().for_each(|part| parts[*part].clear()),
    }
    saved.host.sources.values_mut().for_each(String::clear);
    saved.host.stacks.iter_mut().filter_map(|frames| frames.as_array_mut()).for_each(|frames| frames.truncate(1));
    parts.extend([serde_json::to_vec(&saved.launch).ok()?, serde_json::to_vec(&saved.host).ok()?]);
    Some(parts.join(&gpugrind_fuzz::END_OF_PART))
}
