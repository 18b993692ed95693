//! The components in `plugins/dist`.

use crate::support::*;
use glassbox_plugins::{Bundled, Choice, Kind, Plugins};
use std::collections::BTreeSet;
use std::process::Command;

fn dist() -> Vec<Bundled> {
    let all = Bundled::read_dir(&repository().join("plugins/dist")).unwrap();
    assert!(!all.is_empty());
    all
}

#[test]
fn dist_was_built_from_the_present_sources() {
    let output = Command::new(repository().join("scripts/build-plugins")).arg("--check").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn each_loads_under_the_name_of_its_file() {
    let dist = dist();
    let plugins = Plugins::with_options(dist.clone(), &Choice::default(), options()).unwrap();
    let mut warnings = Vec::new();
    let loaded = Kind::ALL.map(|kind| plugins.of_kind(kind, &mut warnings)).concat();
    assert_eq!(warnings, [""; 0]);
    assert_eq!(BTreeSet::from_iter(loaded.iter().map(|p| p.name())), BTreeSet::from_iter(dist.iter().map(|b| b.name)));
}

#[test]
fn none_holds_a_path_of_the_machine_that_built_it() {
    for plugin in dist().into_iter().chain([Bundled::of_wasm("unruly", UNRULY)]) {
        let (name, text) = (plugin.name, String::from_utf8_lossy(wasm_of(plugin)));
        for local in ["/registry/src/", "/lib/rustlib/src/", &format!("{}/", repository().display())] {
            // A parser of stack traces may know these folders, but not a source file in one. Rust ends those with a NUL.
            let is_in_a_path =
                |(at, _): (usize, _)| text[at..].split('\0').next().is_some_and(|path| path.ends_with(".rs"));
            assert!(!text.match_indices(local).any(is_in_a_path), "{name} holds a path in {local}");
        }
        // Cargo calls a registry's folder HOST-HASH.
        let is_hash = |word: &str| word.len() == 16 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_registry = |folder: &&str| folder.rsplit_once('-').is_some_and(|(_, last)| is_hash(last));
        assert_eq!(text.split('/').find(is_registry), None, "in {name}");
    }
}
