//! Maps on disk, through the public interface. Those that a server sends are tested end to end.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glassbox_browser::SourceMaps;
use glassbox_sealed::Resolved;
use serde_json::{Value, json};
use std::fs;

/// Line 1 maps to 1:1 from column 1, and to 2:3 from column 11.
fn map(source: &str) -> Value {
    let content = "function pay() {\n  charge();\n}";
    json!({"version": 3, "sources": [source], "sourcesContent": [content], "names": [], "mappings": "AAAA,UACE"})
}

fn with(mut map: Value, key: &str, value: Value) -> Value {
    map[key] = value;
    map
}

/// `ROOT` in the text stands for the project, whose folder `maps` is the given one.
fn resolve(files: &[(&str, String)], text: &str) -> Resolved {
    let project = tempfile::tempdir().unwrap();
    for (path, contents) in files {
        let path = project.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    let root = project.path().to_str().unwrap();
    let resolved = SourceMaps::new(root.into(), Some("maps".into())).resolve_text(&text.replace("ROOT", root));
    Resolved { text: resolved.text.replace(root, "ROOT"), ..resolved }
}

#[track_caller]
fn check(files: &[(&str, String)], text: &str, expected: &str) {
    assert_eq!(resolve(files, text).text, expected);
}

#[test]
fn frames_are_found_in_every_form() {
    let files = [("maps/app.js.map", map("../src/a.ts").to_string()), ("my app/b.js.map", map("b.ts").to_string())];
    check(&files, "    at t (http://h:80/app.js?v=2:1:12)", "    at pay (src/a.ts:2:3)");
    check(&files, "at async Cart.submit (https://h/(shop)/app.js:1:12)", "at async Cart.submit (src/a.ts:2:3)");
    check(&files, "t@http://h/app.js:1:12 and http://h/app.js:1", "t@src/a.ts:2:3 and src/a.ts:1");
    check(
        &files,
        r#"{"stack":"E\n at /srv/app.js:1:12\n at file:///srv/app.js:1:1"}"#,
        r#"{"stack":"E\n at src/a.ts:2:3\n at src/a.ts:1:1"}"#,
    );
    check(&files, "at run (ROOT/my app/b.js:1:12)", "at run (b.ts:2:3)");
}

#[test]
fn what_has_no_map_stays() {
    let files = [("maps/app.js.map", map("a.ts").to_string())];
    let text = "http://h:8080/ 12:30:45 other.js:1:1 app.ts:1:1 app.js:2:1 app.js:0:0 app.js:99999999999:1 node_modules/x/app.js:1:1";
    assert_eq!(resolve(&files, text), Resolved { text: text.to_owned(), frames: Vec::new() });
}

#[test]
fn sources_get_the_paths_of_the_project() {
    for (source, expected) in [
        ("webpack://@shop/web/./src/a.ts?5c1f", "src/a.ts"),
        ("webpack:///src/a.ts", "src/a.ts"),
        ("turbopack:///[project]/src/a.ts", "src/a.ts"),
        ("../../../src/a.ts", "src/a.ts"),
        ("../node_modules/.pnpm/b@1/node_modules/b/index.js", "node_modules/b/index.js"),
    ] {
        check(&[("maps/app.js.map", map(source).to_string())], "app.js:1:1", &format!("{expected}:1:1"));
    }
    let rooted = with(map("a.ts"), "sourceRoot", json!("../src/"));
    let files = [("web/dist/app.js.map", rooted.to_string()), ("web/src/a.ts", String::new())];
    check(&files, "web/dist/app.js:1:1", "web/src/a.ts:1:1");
}

#[test]
fn a_local_script_names_its_map() {
    let inline =
        format!("x\n//# sourceMappingURL=data:application/json;base64,{}\n", STANDARD.encode(map("a.ts").to_string()));
    check(&[("a.js", inline)], "ROOT/a.js:1:12", "a.ts:2:3");
    let linked = "x\r\n//# sourceMappingURL=other%20name.map\r\n".to_owned();
    check(&[("a.js", linked), ("other name.map", format!("\u{feff}{}", map("a.ts")))], "a.js:1:12", "a.ts:2:3");
}

#[test]
fn the_folder_gives_the_best_fit_or_nothing() {
    let files =
        ["admin/main", "shop/main"].map(|name| (format!("maps/{name}.js.map"), map(&format!("{name}.ts")).to_string()));
    let files = files.each_ref().map(|(path, map)| (path.as_str(), map.clone()));
    check(&files, "http://h/static/shop/main.js:1:1", "shop/main.ts:1:1");
    check(&files, "http://h/main.js:1:1", "http://h/main.js:1:1");
    let bundle = [
        ("maps/main.js", "bundle".into()),
        ("maps/main.js.map", map("a.ts").to_string()),
        ("server/main.js", "server".into()),
    ];
    check(&bundle, "ROOT/server/main.js:1:1", "ROOT/server/main.js:1:1");
}

#[test]
fn index_maps_and_maps_of_maps_lead_to_the_first_source() {
    let index = json!({"version": 3, "sections": [{"offset": {"line": 4, "column": 100}, "map": map("step.js")}]});
    let step = with(map("first.ts"), "mappings", json!(";AAMA"));
    check(&[("a.js.map", index.to_string()), ("step.js.map", step.to_string())], "a.js:5:112", "first.ts:7:1");
    check(&[("a.js.map", map("a.js").to_string())], "a.js:1:12", "a.js:2:3");
}

#[test]
fn a_frame_has_its_line_and_knows_libraries() {
    let frame = |files: &[(&str, String)]| resolve(files, "a.js:1:12").frames.remove(0);
    let ignored = frame(&[("a.js.map", with(map("a.ts"), "ignoreList", json!([0])).to_string())]);
    assert_eq!((ignored.code.as_deref(), ignored.is_library), (Some("charge();"), true));
    let bare = |source| with(map(source), "sourcesContent", Value::Null).to_string();
    let from_disk = frame(&[("a.js.map", bare("a.ts")), ("a.ts", "one\r\n  two\r\n".into())]);
    assert_eq!((from_disk.code.as_deref(), from_disk.is_library), (Some("two"), false));
    assert_eq!(frame(&[("a.js.map", bare(".env")), (".env", "A=1\nKEY=2".into())]).code, None);
}

#[test]
fn a_damaged_map_costs_only_its_frames() {
    let whole = map("a.ts").to_string();
    let damaged = (0..whole.len()).map(|end| whole[..end].to_owned());
    let wrong = ["AAAA,!", "AEAA", "AAAAA", "gggggggggggggggggggB"]
        .map(|m| with(map("a.ts"), "mappings", json!(m)).to_string());
    for map in damaged.chain(wrong).chain(["{}".to_owned()]) {
        check(&[("a.js.map", map)], "a.js:1:1", "a.js:1:1");
    }
}
