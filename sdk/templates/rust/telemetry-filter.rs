use glassbox_sdk::filter::{Filter, Item, Pick, Request};
use glassbox_sdk::{Manifest, Plugin, Result, export, kind, manifest, stack};

struct MyPlugin;

impl Plugin for MyPlugin {
    fn describe() -> Manifest {
        manifest!()
    }
}

impl Filter for MyPlugin {
    fn select(_: Request, items: Vec<Item>) -> Result<Vec<Pick>> {
        let is_own = |line: &str| stack::owner(line) != Some(stack::Owner::Library);
        let kept =
            items.iter().enumerate().filter(|(_, item)| item.kind != kind::LOG || !item.text.contains("/healthz"));
        Ok(kept.map(|(index, item)| Pick::lines(index, &item.text, is_own)).collect())
    }
}

export!(MyPlugin: filter);

#[test]
fn health_checks_and_library_frames_go() {
    let items = ["GET /healthz 503", "boom\n at node_modules/a.js:1:2\n at pay.js:3:4"];
    let items = items.map(|text| Item::new("log", glassbox_sdk::level::ERROR, text));
    assert_eq!(glassbox_sdk::testing::kept::<MyPlugin>(1000, &items), ["boom\n… at pay.js:3:4"]);
}
