//! Compiles the components in `plugins/dist` to the target's machine code, and compresses both forms.

#[path = "../plugins/src/engine.rs"]
mod engine;
#[path = "../plugins/src/exports.rs"]
mod exports;

use sha2::{Digest, Sha256};
use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};
use wasmtime::Engine;

/// The plugins have much code in common, which a dictionary holds once. It gets this share of their size.
const DICTIONARY_SHARE: usize = 12;
const SAMPLE_BYTES: usize = 64 << 10;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let dist = Path::new("../../plugins/dist");
    println!("cargo::rerun-if-changed={}", dist.display());
    let mut paths = fs::read_dir(dist)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<PathBuf>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "wasm"));
    paths.sort();
    let components = paths.iter().map(|path| Ok(fs::read(path)?)).collect::<Result<Vec<_>>>()?;

    let mut source = String::new();
    let wasm = compress("WASM", &components, &mut source)?;
    let code = match engine_for_target()? {
        Some(engine) => {
            let compiled = paths.iter().zip(&components).map(|(path, wasm)| compile(&engine, path, wasm));
            compress("CODE", &compiled.collect::<Result<Vec<_>>>()?, &mut source)?
        }
        None => Vec::new(),
    };

    source += &format!("static PLUGINS: [(&str, Packed); {}] = [\n", paths.len());
    for (index, (path, component)) in paths.iter().zip(&components).enumerate() {
        let (name, sha256) = (path.file_stem().unwrap_or_default(), Sha256::digest(component));
        let exports = exports::export_names(component)?;
        let code = code.get(index).map_or("None".to_owned(), |code| format!("Some({code})"));
        let fields = format!("sha256: \"{sha256:x}\", exports: &{exports:?}, wasm: {}, code: {code}", wasm[index]);
        source += &format!("({name:?}, Packed {{ {fields} }}),\n");
    }
    write("bundled.rs", (source + "];\n").as_bytes()).map(drop)
}

/// None when cross-compiling to another architecture, as Cranelift is built only for this machine's.
fn engine_for_target() -> Result<Option<Engine>> {
    let (mut config, architecture) = (engine::config(), env::var("CARGO_CFG_TARGET_ARCH")?);
    if architecture != env::consts::ARCH {
        return Ok(None);
    }
    // A named target also keeps the features of this machine's processor out of the code.
    config.target(&env::var("TARGET")?)?;
    if architecture == "x86_64" {
        // SAFETY: wasmtime refuses to load the code on a processor without these features.
        #[allow(unsafe_code)]
        unsafe {
            config.cranelift_flag_enable("x86-64-v3");
        }
    }
    Ok(Some(Engine::new(&config)?))
}

/// Keeps its result, so that a change to one plugin does not compile them all again.
fn compile(engine: &Engine, path: &Path, wasm: &[u8]) -> Result<Vec<u8>> {
    let mut hasher = DefaultHasher::new();
    (engine.precompile_compatibility_hash(), wasm).hash(&mut hasher);
    let (key, kept) = (hasher.finish().to_le_bytes(), out_dir()?.join(path.file_name().unwrap_or_default()));
    // The key comes last, so a file that was cut short has none.
    if let Some(code) = fs::read(&kept).unwrap_or_default().strip_suffix(&key) {
        return Ok(code.to_vec());
    }
    let code = engine.precompile_component(wasm)?;
    fs::write(kept, [&code[..], &key].concat())?;
    Ok(code)
}

/// Declares the dictionary `name` in `source`, and gives an expression of `Compressed` for each file.
fn compress(name: &str, files: &[Vec<u8>], source: &mut String) -> Result<Vec<String>> {
    let samples = Vec::from_iter(files.iter().flat_map(|file| file.chunks(SAMPLE_BYTES)));
    let dictionary = zstd::dict::from_samples(&samples, files.iter().map(Vec::len).sum::<usize>() / DICTIONARY_SHARE)?;
    // The higher level takes ten seconds, and saves a tenth.
    let level = if env::var("PROFILE")? == "release" { 17 } else { 3 };
    let frame = write(name, &zstd::bulk::compress(&dictionary, level)?)?;
    *source += &format!("static {name}: Dictionary = Dictionary::new({frame}, {});\n", dictionary.len());
    let mut compressor = zstd::bulk::Compressor::with_dictionary(level, &dictionary)?;
    let mut expressions = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let frame = write(&format!("{name}-{index}"), &compressor.compress(file)?)?;
        expressions.push(format!("Compressed {{ dictionary: &{name}, frame: {frame}, length: {} }}", file.len()));
    }
    Ok(expressions)
}

/// Gives the expression that embeds the file.
fn write(name: &str, contents: &[u8]) -> Result<String> {
    let path = out_dir()?.join(name);
    fs::write(&path, contents)?;
    Ok(format!("include_bytes!({path:?})"))
}

fn out_dir() -> Result<PathBuf> {
    Ok(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?.into())
}
