//! Whether a savepoint can bring back a container's data, which lies where its image declares a `VOLUME`.

use super::Savepoints;
use super::catalog::Saved;
use super::mounts::{Mounts, Unsaved};
use crate::Error;
use crate::engine::Container;
use std::path::{Path, PathBuf};

/// Images declare these too, for scratch files, sockets and logs.
const HOLD_NO_DATA: [&str; 9] = ["/dev", "/log", "/logs", "/run", "/sys", "/tmp", "/var/log", "/var/run", "/var/tmp"];

pub struct DataFolders(Vec<PathBuf>);

impl Savepoints {
    pub(super) async fn data_folders(&self, container: &Container) -> Result<DataFolders, Error> {
        let image = self.first_image(container).await?;
        let folders = image["Volumes"].as_object().into_iter().flatten().map(|(folder, _)| Path::new("/").join(folder));
        Ok(DataFolders(folders.filter(|folder| !HOLD_NO_DATA.iter().any(|other| folder.starts_with(other))).collect()))
    }
}

impl DataFolders {
    /// Why some of the data lies where no savepoint holds it, and the remedy.
    pub fn out_of_reach(&self, mounts: &Mounts) -> Option<String> {
        self.0.iter().find_map(|folder| {
            let Unsaved { destination, what, is_tmpfs } =
                mounts.unsaved.iter().find(|mount| holds_some_of(mount, folder, mounts))?;
            let or_else = if *is_tmpfs { "" } else { ", or add `:ro` if the container only reads it" };
            Some(format!(
                "the image keeps its data in {}, and {destination} is {what}, which a savepoint does not hold; \
                 mount a named volume there instead, as with `-v data:{destination}`{or_else}",
                folder.display()
            ))
        })
    }

    /// The same for data that lay out of reach when the savepoint was made, and has since moved to a volume.
    pub fn missing_from(&self, saved: &Saved, mounts: &Mounts) -> Option<String> {
        let holds_data = |path: &&String| self.0.iter().any(|folder| Path::new(path).starts_with(folder));
        let mut paths = mounts.volumes.iter().map(|volume| &volume.destination).filter(holds_data);
        let path = paths.find(|path| !saved.manifest.savepoint.volumes.contains(path))?;
        Some(format!("it does not hold the data in {path}, which was no volume when it was made, so create it again"))
    }
}

fn holds_some_of(mount: &Unsaved, folder: &Path, mounts: &Mounts) -> bool {
    let path = Path::new(&mount.destination);
    if !folder.starts_with(path) {
        // A tmpfs inside the data is for what may be lost, such as PostgreSQL's statistics.
        return path.starts_with(folder) && !mount.is_tmpfs;
    }
    // A mount above the folder is hidden there by a deeper one, such as the volume that the engine adds unasked.
    let mut others = mounts.volumes.iter().map(|volume| &volume.destination).chain(&mounts.read_only).map(Path::new);
    !others.any(|other| other != path && other.starts_with(path) && folder.starts_with(other))
}
