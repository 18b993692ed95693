//! The shape of a request's path: the same for paths that differ only in their query, or in
//! segments that hold a digit, or that stand where more names have been seen than an API has routes.
//!
//! Invariant: memory is bounded by [`MAX_SEGMENTS`].

use crate::run_end;
use log_lines::mix;
use log_templates::hash;
use rustc_hash::{FxHashMap, FxHashSet};

/// This many different segments in one place are slugs or names.
const MAX_ROUTES: u16 = 300;
/// Further ones are not counted.
const MAX_SEGMENTS: usize = 28_000;

#[derive(Default)]
pub struct Paths {
    segments: FxHashSet<u64>,
    routes: FxHashMap<u64, u16>,
}

impl Paths {
    /// Segments are counted for each `context`, so that a scanner's 404s do not blur the real routes.
    pub fn shape(&mut self, path: &[u8], context: u64) -> u64 {
        let path = &path[..run_end(path, 0, |byte| !b"?#".contains(&byte))];
        let (mut shape, mut after_value) = (0, false);
        for (depth, segment) in path.split(|&byte| byte == b'/').enumerate() {
            // The first segment says what a request is about.
            let is_value =
                segment.iter().any(u8::is_ascii_digit) || depth > 1 && self.is_name(mix(shape, context), segment);
            if !(is_value && after_value) {
                shape = mix(shape, if is_value { 1 } else { hash(segment) });
            }
            after_value = is_value;
        }
        shape
    }

    fn is_name(&mut self, place: u64, segment: &[u8]) -> bool {
        let is_name = self.routes.get(&place) == Some(&MAX_ROUTES);
        if !is_name && self.segments.len() < MAX_SEGMENTS && self.segments.insert(mix(place, hash(segment))) {
            *self.routes.entry(place).or_default() += 1;
        }
        is_name
    }
}
