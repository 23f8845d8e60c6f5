//! OpenCL C comes from the cache only while all that the compiler has read is the same.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Program, Run, gpugrind};
use crate::toolchain;

struct Project(TempDir, Program);

impl Project {
    fn new() -> Project {
        Project(tempfile::tempdir().unwrap(), Program::named("opencl-header.c"))
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn command(&self, options: &str) -> Command {
        let mut command = gpugrind();
        command.arg(&self.1.path).arg(options).env("XDG_CACHE_HOME", self.0.path().join("cache")).current_dir(&self.0);
        command
    }

    #[track_caller]
    fn assert_prints(&self, options: &str, number: u32) {
        let run = Run::of(&mut self.command(options));
        assert_eq!((run.status.code(), &run.stdout), (Some(0), &format!("{number} ok\n")), "{run}");
    }
}

#[test]
fn a_header_that_changes_appears_or_goes_is_noticed() {
    let (project, options) = (Project::new(), r#"-Imine -I "job#7 $ü:\\""#);
    for (file, text, number) in [
        (r"job#7 $ü:\/n.h", "#define N 1", 1),
        (r"job#7 $ü:\/n.h", "#define N 2", 2),
        ("mine/n.h", "#if __has_include(\"more.h\")\n#include \"more.h\"\n#else\n#define N 3\n#endif", 3),
        ("more.h", "\u{feff}#define N \\\r\n4\r\n", 4),
    ] {
        project.write(file, text);
        project.assert_prints(options, number);
    }
    fs::remove_dir_all(project.0.path().join("mine")).unwrap();
    project.assert_prints(options, 2);
}

#[test]
fn an_endless_header_is_refused() {
    let project = Project::new();
    project.write("n.h", "#include \"/dev/zero\"");
    crate::assert_has(&Run::of(&mut project.command("")).stdout, "cannot open file '/dev/zero'");
}

#[test]
fn every_option_that_is_passed_on_is_known_to_the_compiler() {
    let options = "-w -Werror -cl-uniform-work-group-size -cl-single-precision-constant -cl-fast-relaxed-math \
                   -cl-fp32-correctly-rounded-divide-sqrt -cl-std=CL3.0 -D M=3 -DN=1 -U N -include other.h";
    let project = Project::new();
    project.write("other.h", "#define K __FAST_RELAXED_MATH__");
    project.write("n.h", "#define N M * 100 + K * 10 + sizeof(1.0)");
    project.assert_prints(options, 314);
}

#[test]
fn damaged_entries_are_made_again() {
    let project = Project::new();
    project.write("n.h", "#define N 5");
    project.assert_prints("", 5);
    let build = fs::read_dir(project.0.path().join("cache/gpugrind")).unwrap().next().unwrap().unwrap().path();
    let damages: [fn(&mut Vec<u8>); 3] = [|it| it.truncate(it.len() / 2), |it| it.fill(0), |it| it[40..].fill(b'7')];
    for damage in damages {
        let files = Vec::from_iter(fs::read_dir(build.join("kernels")).unwrap().map(|entry| entry.unwrap().path()));
        assert!(files.len() >= 4, "{files:?}");
        for file in files.iter().filter(|file| fs::metadata(file).unwrap().len() > 40 && file.is_file()) {
            let mut bytes = fs::read(file).unwrap();
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        project.assert_prints("", 5);
    }
}

#[test]
fn a_variable_names_another_clang() {
    let project = Project::new();
    project.write("n.h", "#if __has_include(<x86intrin.h>)\n#define N 122\n#else\n#define N 22\n#endif");
    let run = Run::of(project.command("").env("GPUGRIND_CLANG", toolchain().join("bin/clang-22")));
    assert_eq!(run.stdout, "122 ok\n", "{run}");
    project.assert_prints("", 22);
}
