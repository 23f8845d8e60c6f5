//! Runs each file in `files/`. With `GPUGRIND_BLESS=1`, a file is rewritten with what its commands give now.

use gpugrind_filetests::{TestFile, all_files};
use libtest_mimic::{Arguments, Failed, Trial};

fn check(file: &TestFile) -> Result<(), Failed> {
    let transcript = file.transcript()?;
    if transcript == file.text {
        Ok(())
    } else if std::env::var_os("GPUGRIND_BLESS").is_some() {
        Ok(std::fs::write(&file.path, transcript)?)
    } else {
        let diff = similar::TextDiff::from_lines(&file.text, &transcript).unified_diff().to_string();
        Err(format!("{diff}If that is right, run again with GPUGRIND_BLESS=1.").into())
    }
}

fn main() {
    let trials = all_files().unwrap().into_iter().map(|file| Trial::test(file.name.clone(), move || check(&file)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}
