//! The launcher: options, the program's environment, collecting findings and the exit status.
//!
//! The executable [carries](carried) the driver and the preloaded library, and unpacks them into a private [`cache`].
//! A [`run`] starts the program with an environment in which every runtime finds that driver and no other. Each process
//! that loads it sends its findings to the launcher, which makes reports of them and writes the [`output`].
//!
//! The launcher is one thread that waits for messages, signals and the deadline. A sender waits until its report has
//! been printed, so reports keep their place in the program's own output.
//!
//! A process that does not inherit the environment, or cannot load libraries, is not checked. So a run that has checked
//! no kernel says so, with the likely reason.

mod binary;
mod cache;
mod carried;
mod commands;
mod driver;
mod manual;
mod oclgrind;
mod options;
mod output;
mod profiles;
mod run;
mod settings;
mod status;
mod trace;

use std::io::Write;
use std::process::ExitCode;

use options::Options;
use status::TROUBLE;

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
