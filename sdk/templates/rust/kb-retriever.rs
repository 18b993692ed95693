use glassbox_sdk::retrieval::{Query, Ranked, Retriever};
use glassbox_sdk::{Manifest, Plugin, Result, export, kb, manifest};

struct MyPlugin;

impl Plugin for MyPlugin {
    fn describe() -> Manifest {
        manifest!().wants(&["kb"])
    }
}

impl Retriever for MyPlugin {
    fn retrieve(query: Query) -> Result<Vec<Ranked>> {
        let hits = kb::search(&kb::tokenize(&query.text)?, query.limit)?;
        Ok(hits.into_iter().map(|hit| Ranked { id: hit.id, score: bounded(hit.score), attrs: Vec::new() }).collect())
    }
}

/// BM25 has no upper bound, and a score must lie in 0..1.
fn bounded(score: f64) -> f32 {
    (score / (score + 1.0)) as f32
}

export!(MyPlugin: retrieval);

#[test]
fn scores_keep_their_order_below_one() {
    assert_eq!([0.0, 1.0, 3.0].map(bounded), [0.0, 0.5, 0.75]);
}
