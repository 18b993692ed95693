use glassbox_plugins::{Bundled, Choice, Command, Contents, Error, Kind, Options, Plugin, Plugins, Roots, Run};
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub const UNRULY: &[u8] = include_bytes!("../../../../tests/fixtures/plugins/unruly.wasm");

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

/// Tests share a cache of their own, so that each component is compiled once.
pub fn options() -> Options {
    Options { cache_dir: Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugin-host")), ..Options::default() }
}

pub fn wasm_of(plugin: Bundled) -> &'static [u8] {
    let Contents::Wasm(wasm) = plugin.contents else { panic!("{plugin:?} is packed") };
    wasm
}

pub fn load(options: Options) -> Plugin {
    let bundled = vec![Bundled::of_wasm("unruly", UNRULY)];
    let mut warnings = Vec::new();
    let plugins = Plugins::with_options(bundled, &Choice::default(), options).unwrap();
    plugins.of_kind(Kind::TestAdapter, &mut warnings).pop().unwrap_or_else(|| panic!("{warnings:?}"))
}

/// The fixture as a bundled plugin, which holds every grant that it wants.
pub fn unruly() -> &'static Plugin {
    static PLUGIN: LazyLock<Plugin> = LazyLock::new(|| load(options()));
    &PLUGIN
}

/// The fixture with every `from` replaced by a `to` of the same length.
pub fn patched(replacements: &[(&str, &str)]) -> Vec<u8> {
    let mut wasm = UNRULY.to_vec();
    for (from, to) in replacements {
        let places: Vec<usize> = (0..wasm.len()).filter(|&at| wasm[at..].starts_with(from.as_bytes())).collect();
        assert!(!places.is_empty(), "no {from} in the fixture");
        places.into_iter().for_each(|at| wasm[at..at + from.len()].copy_from_slice(to.as_bytes()));
    }
    wasm
}

pub fn command(line: &str) -> Command {
    Command { line: line.to_owned(), ..Command::default() }
}

pub fn run(line: &str) -> Run {
    Run { command: command(line), scratch_dir: "/scratch".to_owned(), ..Run::default() }
}

pub fn roots_in(dir: &Path) -> Roots {
    Roots { run: dir.join("run"), project: dir.join("project"), ..Roots::default() }
}

pub fn no_roots() -> Roots {
    roots_in(Path::new("/nonexistent"))
}

/// What the host answered when the fixture made this request.
pub fn ask(plugin: &Plugin, roots: &Roots, order: &str) -> String {
    plugin.read_report(roots, order).map_or_else(fault, |report| report.warnings.concat().trim_end().to_owned())
}

/// The message, less the plugin's name, which it must start with.
pub fn fault(error: Error) -> String {
    let message = error.to_string();
    message.strip_prefix("plugin \"unruly\" ").unwrap_or_else(|| panic!("no name in: {message}")).to_owned()
}

pub fn shown<T: Debug>(result: Result<T, Error>) -> String {
    result.map_or_else(fault, |value| format!("{value:?}"))
}

/// A line for each input, with what came of it.
pub fn table(inputs: &[&str], outcome: impl Fn(&str) -> String) -> String {
    inputs.iter().map(|input| format!("{input:?} => {}", outcome(input)).trim_end().to_owned() + "\n").collect()
}
