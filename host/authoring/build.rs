//! Lists the WIT, the SDKs and the templates, so that the binary carries them.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs, io};

const CARRIED: [&str; 8] = [
    "wit",
    "sdk/evidence/Cargo.toml",
    "sdk/evidence/src",
    "sdk/rust/Cargo.toml",
    "sdk/rust/src",
    "sdk/js",
    "sdk/python",
    "sdk/templates",
];

fn main() -> io::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    let mut entries = String::new();
    for path in CARRIED {
        println!("cargo::rerun-if-changed={}", root.join(path).display());
        list(&root, path, &mut entries)?;
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("carried.rs"), format!("&[\n{entries}]\n"))
}

fn list(root: &Path, path: &str, entries: &mut String) -> io::Result<()> {
    let full = root.join(path);
    if full.is_file() {
        return writeln!(entries, "({path:?}, include_str!({full:?})),").map_err(io::Error::other);
    }
    for entry in fs::read_dir(full)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if !name.starts_with('.') && name != "__pycache__" {
            list(root, &format!("{path}/{name}"), entries)?;
        }
    }
    Ok(())
}
