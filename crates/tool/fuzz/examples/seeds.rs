//! Makes seeds of the modules in built programs: `seeds CORPORA PROGRAM...`.

use std::error::Error;
use std::fs;
use std::path::Path;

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
    Ok(())
}
