//! Lists the built components in `plugins/dist`, so that the binary embeds each of them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let dist = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../plugins/dist").canonicalize()?;
    println!("cargo::rerun-if-changed={}", dist.display());
    let mut paths = fs::read_dir(&dist)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "wasm"));
    paths.sort();
    let entry = |path: &PathBuf| {
        let name = path.file_stem().unwrap_or_default();
        format!("Bundled {{ name: {name:?}, bytes: include_bytes!({path:?}) }},\n")
    };
    let list = format!("vec![\n{}]\n", paths.iter().map(entry).collect::<String>());
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("bundled.rs"), list)
}
