//! What the browser's pages looked like: screenshots, accessibility trees and DOMs.

use super::{RunView, Window, attr, moment};
use crate::Result;
use glassbox_model::{key, kind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, JsonSchema)]
pub struct SnapshotQuery {
    /// Only those of the test of this number.
    pub test: Option<u32>,
    pub offset: Option<u32>,
    pub limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Snapshot {
    #[schemars(extend("enum" = ["screenshot", "accessibility-tree", "dom"]))]
    kind: &'static str,
    /// A screenshot's number, or else an entry's id.
    id: String,
    test: Option<u32>,
    /// Epoch milliseconds.
    at: Option<f64>,
    url: Option<String>,
    /// Why the page gave no tree.
    missing: Option<String>,
}

pub struct Image {
    pub media_type: String,
    pub bytes: Vec<u8>,
}

impl RunView {
    /// Screenshots first, then the rest in order of time.
    pub fn snapshots(&self, query: &SnapshotQuery) -> Window<Snapshot> {
        let wanted = || self.all_snapshots().filter(|snapshot| query.test.is_none() || snapshot.test == query.test);
        let mut window = Window::new(wanted().count(), query.offset, query.limit);
        window.items = wanted().skip(window.offset).take(window.limit).collect();
        window
    }

    pub fn screenshot(&self, number: usize) -> Result<Option<Image>> {
        let Some(screenshot) = self.sealed.details.screenshots.get(number) else { return Ok(None) };
        let bytes = self.sealed.screenshot(screenshot)?;
        Ok(Some(Image { media_type: screenshot.media_type.clone(), bytes }))
    }

    /// Of a test that was tried several times, those of the attempt that its message describes.
    pub(super) fn all_snapshots(&self) -> impl Iterator<Item = Snapshot> {
        let sealed = &self.sealed;
        let screenshots = sealed.details.screenshots.iter().enumerate().map(|(number, screenshot)| Snapshot {
            kind: "screenshot",
            id: number.to_string(),
            test: screenshot.test,
            at: None,
            url: None,
            missing: None,
        });
        let events = sealed.events.iter().enumerate();
        let events = events.filter(|(_, event)| event.test == event.test_of_shown_attempt(&sealed.tests));
        screenshots.chain(events.filter_map(|(index, event)| {
            Some(Snapshot {
                kind: [kind::DOM, kind::ACCESSIBILITY_TREE].into_iter().find(|kind| event.kind == *kind)?,
                id: index.to_string(),
                test: event.test,
                at: moment(event.time),
                url: attr(&event.attrs, key::URL),
                missing: attr(&event.attrs, key::MISSING),
            })
        }))
    }
}
