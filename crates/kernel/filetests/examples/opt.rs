//! Runs passes on a kernel in the text form. `scripts/opt` says how to call it.

use std::process::ExitCode;

use gpugrind_filetests::{Stage, TestFile};

fn output(path: &str, passes: &[String]) -> Result<String, String> {
    let file = TestFile::read(path.into()).map_err(|error| error.to_string())?;
    match passes {
        [] => file.transcript(),
        _ => Ok(Stage::new(file.parsed()?)?.after(passes.iter().map(String::as_str))?.to_string()),
    }
}

fn main() -> ExitCode {
    match Vec::from_iter(std::env::args()).as_slice() {
        [_, path, passes @ ..] => match output(path, passes) {
            Ok(text) => print!("{text}"),
            Err(error) => {
                eprintln!("{path}: {error}");
                return ExitCode::FAILURE;
            }
        },
        _ => Stage::passes().for_each(|pass| println!("{}", pass.name)),
    }
    ExitCode::SUCCESS
}
