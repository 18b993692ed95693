use crate::support::*;
use expect_test::expect;
use glassbox_plugins::{Bundled, Choice, Error, Kind, Options, Plugin, Plugins};
use std::fs;
use tempfile::TempDir;

const CORE_MODULE: &[u8] = b"\0asm\x01\0\0\0";
const EMPTY_COMPONENT: &[u8] = b"\0asm\x0d\0\x01\0";

fn bundled() -> Vec<Bundled> {
    let copy = |name, order| {
        let wasm = patched(&[("name=unruly", &format!("name={name}")), ("order=55", &format!("order={order}"))]);
        Bundled::of_wasm(name, wasm.leak())
    };
    vec![Bundled::of_wasm("unruly", UNRULY), copy("second", "09"), copy("eighth", "??")]
}

/// `+X` stands for `--plugin X` and `-X` for `--without X`.
fn choose(bundled: Vec<Bundled>, flags: &str, options: Options) -> Result<Plugins, Error> {
    let named = |sign| flags.split(' ').filter_map(|flag| flag.strip_prefix(sign)).map(str::to_owned).collect();
    Plugins::with_options(bundled, &Choice { with: named('+'), without: named('-') }, options)
}

/// A chosen plugin is marked with `+`, and one from a file with `@`.
fn names(plugins: &Plugins, kind: Kind) -> String {
    let mark = |is_so, sign| if is_so { sign } else { "" };
    let name = |p: &Plugin| format!("{}{}{}", mark(p.is_chosen(), "+"), mark(!p.is_bundled(), "@"), p.name());
    let mut warnings = Vec::new();
    let names: Vec<String> = plugins.of_kind(kind, &mut warnings).iter().map(name).collect();
    [names, warnings].concat().join(" ")
}

#[test]
fn flags_choose_and_order_the_plugins() {
    let dir = TempDir::new().unwrap();
    let dir = dir.path().display().to_string();
    fs::write(format!("{dir}/mine.wasm"), UNRULY).unwrap();
    let bundled = bundled();
    let outcome = |flags: &str| match choose(bundled.clone(), &flags.replace("DIR", &dir), options()) {
        Ok(plugins) => {
            format!("{}; filters {}", names(&plugins, Kind::LogParser), names(&plugins, Kind::TelemetryFilter))
        }
        Err(error) => error.to_string().replace(&dir, "DIR"),
    };
    let flags = [
        "",
        "+unruly +second +unruly",
        "-second",
        "+DIR/mine.wasm",
        "+DIR/mine.wasm -unruly",
        "+secnod",
        "-secnod",
        "+DIR/gone.wasm",
        "+DIR/",
        "+second -second",
        "+unruly +DIR/mine.wasm",
    ];
    expect![[r#"
        "" => eighth second unruly; filters second eighth unruly
        "+unruly +second +unruly" => +unruly +second eighth; filters +second +unruly eighth
        "-second" => eighth unruly; filters eighth unruly
        "+DIR/mine.wasm" => +@unruly eighth second; filters second +@unruly eighth
        "+DIR/mine.wasm -unruly" => +@unruly eighth second; filters second +@unruly eighth
        "+secnod" => no plugin "secnod"
          available: eighth, second, unruly
          use one of these names, or give --plugin the path of a .wasm file
        "-secnod" => no plugin "secnod"
          available: eighth, second, unruly
          use one of these names, or give --plugin the path of a .wasm file
        "+DIR/gone.wasm" => cannot read the plugin file DIR/gone.wasm: No such file or directory (os error 2)
          check the path, or use one of these names: eighth, second, unruly
        "+DIR/" => cannot read the plugin file DIR/: it is not a regular file
          check the path, or use one of these names: eighth, second, unruly
        "+second -second" => plugin "second" is named by both --plugin and --without
          drop one of the two
        "+unruly +DIR/mine.wasm" => two plugins given with --plugin are called "unruly"
          drop one of the two, or rename it
    "#]]
    .assert_eq(&table(&flags, outcome));
}

#[test]
fn a_file_that_is_no_plugin_is_told_what_it_is() {
    let dir = TempDir::new().unwrap();
    let outcome = |case: &str| {
        let contents = match case {
            "empty" => Vec::new(),
            "text" => b"export function select() {}".to_vec(),
            "module" => CORE_MODULE.to_vec(),
            "component" => EMPTY_COMPONENT.to_vec(),
            "half" => UNRULY[..UNRULY.len() / 2].to_vec(),
            "newer" => patched(&[("@0.1.0", "@0.2.0")]),
            "import" => patched(&[("read-asset", "read-other")]),
            _ => patched(&[("name=unruly", "name=../../")]),
        };
        let path = dir.path().join("p.wasm").display().to_string();
        fs::write(&path, contents).unwrap();
        choose(vec![], &format!("+{path}"), options()).unwrap_err().to_string().replace(&path, "p.wasm")
    };
    let cases = ["empty", "text", "module", "component", "half", "newer", "import", "name"];
    expect![[r#"
        "empty" => plugin "p.wasm" is not WebAssembly; give the .wasm file that its build wrote
        "text" => plugin "p.wasm" is not WebAssembly; give the .wasm file that its build wrote
        "module" => plugin "p.wasm" is a core WebAssembly module, not a component; wrap it with `wasm-tools component new`
        "component" => plugin "p.wasm" is a component, but no glassbox plugin: it does not export glassbox:plugin/plugin; build it against wit/plugin.wit
        "half" => plugin "p.wasm" is damaged (the file is cut short); build or download it again
        "newer" => plugin "p.wasm" was built for version 0.2.0 of the plugin interface, and this glassbox has 0.1.0; rebuild it against that
        "import" => plugin "p.wasm" does not fit the plugin interface (component imports instance `glassbox:plugin/host@0.1.0`, but a matching implementation was not found in the linker: instance export `read-other` has the wrong type: function implementation is missing); rebuild it against wit/plugin.wit
        "name" => plugin "p.wasm" gave a bad answer: its name "../../" is not 1 to 64 letters, digits, `-`, `_` and `.`
    "#]].assert_eq(&table(&cases, outcome));
}

#[test]
fn a_schema_cannot_make_the_host_read_a_file() {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("p.wasm").display().to_string();
    fs::write(&path, patched(&[(r#"{"type": "string"}"#, r#"{"$ref": "file:x"}"#)])).unwrap();
    let message = fault(choose(vec![], &format!("+{path}"), options()).unwrap_err());
    assert!(message.contains("its schema is unusable") && message.contains("unsupported scheme"), "{message}");
}

#[test]
fn a_bundled_plugin_that_does_not_load_costs_only_itself() {
    let bundled = vec![Bundled::of_wasm("broken", b""), Bundled::of_wasm("unruly", UNRULY)];
    expect![[r#"unruly plugin "broken" is not WebAssembly; give the .wasm file that its build wrote"#]]
        .assert_eq(&names(&choose(bundled, "", options()).unwrap(), Kind::ReportReader));
}

#[test]
fn nothing_is_loaded_until_its_kind_is_asked_for() {
    let dir = TempDir::new().unwrap();
    let cache_dir = dir.path().join("cache");
    let no_embedder = Bundled::of_wasm("unruly", patched(&[("plugin/embedding", "plugin/something")]).leak());
    let options = Options { cache_dir: Some(cache_dir.clone()), ..options() };
    let plugins = choose(vec![no_embedder], "+unruly", options).unwrap();
    assert_eq!(names(&plugins, Kind::Embedder), "");
    assert!(!cache_dir.exists());
    assert_eq!(names(&plugins, Kind::KbRetriever), "+unruly");
    assert!(cache_dir.exists());
}

#[test]
fn one_component_may_be_of_every_kind() {
    let plugins = choose(vec![Bundled::of_wasm("unruly", UNRULY)], "", options()).unwrap();
    assert_eq!(Kind::ALL.map(|kind| names(&plugins, kind)), ["unruly"; 6]);
}
