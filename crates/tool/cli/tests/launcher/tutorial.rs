//! Does what the tutorial says, and compares what it shows.

use crate::support::{Program, gpugrind, repository, transcript};

#[test]
fn the_tutorial_is_true() {
    let tutorial = std::fs::read_to_string(repository().join("docs/tutorial.md")).unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let (mut source, mut program, mut runs) = (scratch.path().to_owned(), None, 0);
    for block in tutorial.split("```").skip(1).step_by(2) {
        if let Some(diff) = block.strip_prefix("diff\n") {
            let side = |other: char| {
                diff.split_inclusive('\n')
                    .filter(|line| !line.starts_with(other))
                    .map(|line| &line[1..])
                    .collect::<String>()
            };
            let text = std::fs::read_to_string(&source).unwrap();
            assert!(text.contains(&side('+')), "{diff}");
            std::fs::write(&source, text.replace(&side('+'), &side('-'))).unwrap();
            continue;
        }
        for step in block.split("\n$ ").skip(1) {
            let words: Vec<_> = step.lines().next().unwrap().split(' ').collect();
            if let ["icpx", "-fsycl", "-g", "-O0", name, "-o", _] = words[..] {
                source = scratch.path().join(name);
                if !source.exists() {
                    std::fs::copy(repository().join("examples").join(name), &source).unwrap();
                }
                program = Some(Program::build(&source, &[]));
                continue;
            }
            assert_eq!(words[0], "gpugrind");
            let (mut command, directory) = (gpugrind(), &program.as_ref().unwrap().directory);
            if let Some(of_earlier_runs) = words[1].strip_prefix("--capture=") {
                let _ = std::fs::remove_dir_all(directory.join(of_earlier_runs));
            }
            command.args(&words[1..]).current_dir(directory);
            let typed: String =
                step.lines().filter_map(|line| Some(format!("{}\n", line.strip_prefix("(gdb) ")?))).collect();
            let expected = step.lines().skip(1).filter(|line| !line.starts_with("(gdb) ")).map(String::from);
            transcript::assert_shows(&transcript::record(command, &typed), expected);
            runs += 1;
        }
    }
    assert!(runs >= 12);
}
