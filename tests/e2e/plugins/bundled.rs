//! The plugins that are compiled into the binary.

use crate::support::{Project, repository};
use glassbox_plugins::{Bundled, Catalog, Compressed, Contents, Found, Options, Packed, sha256_of};
use std::fs;

fn catalog(plugins: Vec<Bundled>, project: &Project) -> Catalog {
    Catalog::new(plugins, Options { cache_dir: Some(project.path("cache")), ..Options::default() })
}

#[test]
fn each_stands_for_its_file_and_loads_without_compiling() {
    let project = Project::new();
    let catalog = catalog(glassbox_bundled::all(), &project);
    assert_eq!(catalog.bundled().len(), Bundled::read_dir(&repository("plugins/dist")).unwrap().len());
    for &plugin in catalog.bundled() {
        let about = catalog.about(&Found::Bundled(plugin)).unwrap();
        let file = fs::read(repository(&format!("plugins/dist/{}.wasm", plugin.name))).unwrap();
        assert_eq!((&*about.manifest.name, about.sha256), (plugin.name, sha256_of(&file)));
        assert_eq!(about.bytes, file.len() as u64);
    }
    assert!(!project.path("cache").exists(), "a plugin was compiled");
}

#[test]
fn one_whose_code_is_refused_is_compiled_from_its_component() {
    let plugin = glassbox_bundled::all().into_iter().min_by_key(|plugin| plugin.contents.size()).unwrap();
    let Contents::Packed(packed) = plugin.contents else { panic!("it is not packed") };
    let wasm = || Compressed { ..packed.wasm };
    let contents = Contents::Packed(Box::leak(Box::new(Packed { wasm: wasm(), code: Some(wasm()), ..*packed })));
    let (project, unfit) = (Project::new(), Bundled { contents, ..plugin });
    assert_eq!(catalog(vec![unfit], &project).about(&Found::Bundled(unfit)).unwrap().manifest.name, plugin.name);
    assert_eq!(fs::read_dir(project.path("cache/compiled-plugins")).unwrap().count(), 1);
}
