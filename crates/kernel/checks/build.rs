//! Makes each file in `src/rules` a module and lists its rules, so that a new check is just a new file.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/rules");
    let (mut modules, mut lists) = (String::new(), String::new());
    let folder = fs::read_dir(Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("src/rules"))?;
    let mut files = folder.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    files.sort();
    for file in files.iter().filter(|file| file.extension().is_some_and(|extension| extension == "rs")) {
        let name = file.file_stem().unwrap_or_default().display();
        modules += &format!("#[path = {file:?}] pub mod {name};\n");
        lists += &format!("{name}::RULES, ");
    }
    let code = format!("{modules}pub(crate) const BY_FILE: &[&[crate::Rule]] = &[{lists}];\n");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("rules.rs"), code)?)
}
