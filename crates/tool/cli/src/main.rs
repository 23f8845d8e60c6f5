//! The launcher: options, the program's environment, collecting findings and the exit status.

mod binary;
mod cache;
mod carried;
mod commands;
mod driver;
mod oclgrind;
mod options;
mod output;
mod profiles;
mod run;
mod trace;

use std::io::Write;
use std::process::ExitCode;

use options::Options;

/// The status when gpugrind itself cannot do what was asked, as for a wrong option.
const TROUBLE: u8 = 2;

fn main() -> ExitCode {
    sys::signal::relay::survive_file_size_limit();
    let outcome = Options::from_environment().and_then(|options| match options.command {
        Some(command) => commands::execute(command),
        None => run::run(&options.run),
    });
    ExitCode::from(outcome.unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "gpugrind: {error:#}");
        error.downcast_ref::<run::CannotStart>().map_or(TROUBLE, run::CannotStart::status)
    }))
}
