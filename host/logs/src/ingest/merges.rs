//! Keeps track of the templates that turned out to be one. The smallest id stands for them all.

use rustc_hash::FxHashMap;

/// Bounds memory. Past it, templates stay apart, which costs only some folding.
const MAX_MERGES: usize = 200_000;

#[derive(Default)]
pub struct Merges {
    /// Each points to a smaller id.
    parents: FxHashMap<u64, u64>,
}

impl Merges {
    pub fn add(&mut self, (one, other): (u64, u64)) {
        let (one, other) = (self.root(one), self.root(other));
        if one != other && one.min(other) != 0 && self.parents.len() < MAX_MERGES {
            self.parents.insert(one.max(other), one.min(other));
        }
    }

    fn root(&mut self, template: u64) -> u64 {
        let mut root = template;
        while let Some(&parent) = self.parents.get(&root) {
            root = parent;
        }
        let mut on_path = template;
        while let Some(parent) = self.parents.get_mut(&on_path) {
            on_path = std::mem::replace(parent, root);
        }
        root
    }

    /// Each merged template with the one that stands for it, sorted.
    pub fn resolve(mut self) -> Vec<(u64, u64)> {
        let mut templates: Vec<u64> = self.parents.keys().copied().collect();
        templates.sort_unstable();
        templates.into_iter().map(|template| (template, self.root(template))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chains_resolve_to_their_smallest_template() {
        let mut merges = Merges::default();
        [(7, 9), (5, 6), (9, 6), (6, 7), (3, 3), (4, 0), (20, 10)].into_iter().for_each(|pair| merges.add(pair));
        assert_eq!(merges.resolve(), [(6, 5), (7, 5), (9, 5), (20, 10)]);
    }
}
