use glassbox_sdk::filter::{Filter, Item, Pick, Request};
use glassbox_sdk::{Manifest, Plugin, Result, export, manifest};

struct MyPlugin;

impl Plugin for MyPlugin {
    fn describe() -> Manifest {
        manifest!()
    }
}

impl Filter for MyPlugin {
    fn select(_: Request, items: Vec<Item>) -> Result<Vec<Pick>> {
        let is_own = |line: &str| !line.contains("node_modules") && !line.contains("site-packages");
        let kept = items.iter().enumerate().filter(|(_, item)| item.kind != "log" || !item.text.contains("/healthz"));
        Ok(kept.map(|(index, item)| Pick::lines(index, &item.text, is_own)).collect())
    }
}

export!(MyPlugin: filter);

#[test]
fn health_checks_and_library_frames_go() {
    let items = ["GET /healthz 503", "boom\n at node_modules/a.js\n at pay.js"];
    let items = items.map(|text| Item::new("log", glassbox_sdk::level::ERROR, text));
    assert_eq!(glassbox_sdk::testing::kept::<MyPlugin>(1000, &items), ["boom\n… at pay.js"]);
}
