//! What the `examining-adapter` world adds to an adapter.

pub use crate::bindings::examiner::exports::glassbox::plugin::examiner::{
    Arrangement, Call, Coverage, Function, Guest as Examiner, Hit, Observations, Probe, Site, Start, Task, TestName,
    Watch,
};

#[allow(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Observations {
    fn default() -> Observations {
        let (functions, coverage, calls, hits, attrs) = Default::default();
        Observations { functions, coverage, calls, hits, attrs }
    }
}
