//! No confined command runs on a system without `/proc`, so none can swap a link in after the check.

use super::{Fence, Links, Located};
use std::io;
use std::path::{Path, PathBuf};

pub(super) fn find(fence: &Fence, below: &Path, links: Links) -> io::Result<Option<(Located, PathBuf)>> {
    let real = fence.root.join(below).canonicalize()?;
    let is_allowed = real.starts_with(&fence.root) && (links == Links::Followed || real == fence.root.join(below));
    Ok(is_allowed.then(|| (Located { path: real.clone(), _descriptor: None }, real)))
}
