use glassbox_sdk::filter::{Filter, Item, Pick, Request};
use glassbox_sdk::{Manifest, Plugin, Result, export, manifest};
struct Levels;
impl Plugin for Levels {
    fn describe() -> Manifest {
        manifest!()
    }
}
impl Filter for Levels {
    fn select(_: Request, items: Vec<Item>) -> Result<Vec<Pick>> {
        Ok((0..items.len()).map(Pick::whole).collect())
    }
}
export!(Levels: filter);
