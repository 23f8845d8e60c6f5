//! Compiles the bridge to clang, links clang, and lists the headers that come with it.

use std::path::PathBuf;
use std::{env, fs};

use toolchain::{Result, Toolchain};

const LIBRARIES: &str = "CodeGen Frontend Parse Serialization Sema APINotes AnalysisLifetimeSafety Analysis \
                         ASTMatchers Edit AST Driver Options Lex Basic Support";
/// How the names of the headers begin that need no C library and no particular processor.
const HEADERS: [&str; 7] = ["opencl-c", "std", "__std", "float", "__float", "limits", "iso646"];

fn main() -> Result {
    let toolchain = Toolchain::find()?;
    println!("cargo::rerun-if-changed=src/bridge.cpp");
    let mut bridge = cc::Build::new();
    bridge.cpp(true).cpp_link_stdlib(None).compiler(toolchain.gnu("g++")).archiver(toolchain.gnu("ar")).std("c++17");
    bridge.opt_level(1).debug(false).flag("-fno-exceptions").flag("-isystem").flag(toolchain.path("include"));
    bridge.define("NDEBUG", None).file("src/bridge.cpp").try_compile("bridge")?;
    toolchain::link_archives(LIBRARIES.split(' ').map(|name| toolchain.path(&format!("lib/libclang{name}.a"))))?;

    let mut entries = Vec::new();
    for file in fs::read_dir(toolchain.path("lib/clang/22/include"))? {
        let file = file?;
        let name = file.file_name().to_string_lossy().into_owned();
        if HEADERS.iter().any(|start| name.starts_with(start)) {
            entries.push(format!("({name:?}, include_bytes!({:?}))", file.path()));
        }
    }
    entries.sort();
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("headers.rs"), format!("[{}]", entries.join(",\n")))?)
}
