//! Finds the project's own file for a path that a runner printed in a container, or in the folder of one package.

use glassbox_sdk::files::{self, Root};
use glassbox_sdk::{AttrsExt, Test, key};

pub const MOST_TESTS: usize = 200;

pub fn localize(test: &mut Test) {
    let Some(location) = &mut test.location else { return };
    // pnpm's label is the package's folder, then the script.
    let label = test.attrs.value(key::PROJECT).and_then(|label| label.split([' ', ':']).next());
    let exists = |path: &String| !path.starts_with(['/', '.']) && files::read(Root::Project, path, 0, 1).is_ok();
    let file = location.file.trim_start_matches("file://");
    let tails = file.match_indices('/').map(|(at, _)| file[at + 1..].to_owned()).filter(|_| file.starts_with('/'));
    let in_package =
        label.into_iter().flat_map(|label| ["", "packages/", "apps/"].map(|top| format!("{top}{label}/{file}")));
    if let Some(found) = in_package.chain(tails).find(exists) {
        test.stack = test.stack.replace(&location.file, &found);
        location.file = found;
    }
}
