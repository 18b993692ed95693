//! The limit on open files: a server needs a high one, and its commands must not notice.

use nix::libc::rlim_t;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use std::sync::OnceLock;

/// Linux's usual ceiling, then that of macOS, whose hard limit may claim to be endless.
const CEILINGS: [rlim_t; 2] = [1 << 20, 10_240];

static ORIGINAL: OnceLock<rlim_t> = OnceLock::new();

/// Raises the soft limit as far as the system allows, and answers what it is then.
pub fn raise_descriptor_limit() -> Option<usize> {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE).ok()?;
    ORIGINAL.get_or_init(|| soft);
    let mut higher = CEILINGS.into_iter().map(|ceiling| ceiling.min(hard)).filter(|limit| *limit > soft);
    let raised = higher.find(|limit| setrlimit(Resource::RLIMIT_NOFILE, *limit, hard).is_ok());
    raised.unwrap_or(soft).try_into().ok()
}

/// None if it was never raised.
pub(crate) fn original() -> Option<rlim_t> {
    ORIGINAL.get().copied()
}

/// Some programs close every descriptor up to the limit, or pass them to `select`.
pub(crate) fn put_back(soft: rlim_t) {
    if let Ok((_, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        let _ = setrlimit(Resource::RLIMIT_NOFILE, soft, hard);
    }
}
