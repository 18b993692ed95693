use crate::output;
use anyhow::{Context, bail};
use glassbox_config::Home;
use glassbox_store::{RETENTION_FILE, Snapshot};
use indicatif::HumanBytes;
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to make
    #[arg(value_name = "DIR")]
    target: PathBuf,
}

pub fn execute(Args { target }: &Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let (home, store) = &crate::options::home_and_store(base_dir)?;
    if store.services().objects.is_some() {
        bail!(
            "this copies a base directory, and the runs are in an object store; no backup was made\n  back up the \
             database first and then the object store, each with its own tools"
        );
    }
    let shown = target.display();
    let Some(name) = target.file_name().filter(|_| target.symlink_metadata().is_err()) else {
        bail!("{shown} exists already; nothing was changed\n  name a folder to make, such as one with today's date");
    };
    // Only a whole backup ever has the name.
    let draft = target.with_file_name(format!("{}.partial-{}", name.to_string_lossy(), std::process::id()));
    let no_place =
        |error| anyhow::anyhow!("cannot make {shown}: {error}\n  check the folder above it, or choose another");
    let parent = std::path::absolute(target).map_err(no_place)?.with_file_name("");
    fs::create_dir_all(&parent).and_then(|()| DirBuilder::new().mode(0o700).create(&draft)).map_err(no_place)?;
    let (runs, bytes) = fill(&draft, home)
        .and_then(|runs| Ok((runs, publish(&draft, target, &parent).map_err(no_place)?)))
        .inspect_err(|_| drop(fs::remove_dir_all(&draft)))?;
    let (runs, base_dir) = (output::counted(runs, "run", "runs"), home.base_dir().display());
    output::print(&format!("copied {base_dir} to {shown}: {runs}, {}", HumanBytes(bytes)))?;
    if home.is_configured() {
        output::print("  it holds your keys, and not the repositories or edits in them")?;
    }
    Ok(())
}

/// Answers the number of runs.
fn fill(draft: &Path, home: &Home) -> anyhow::Result<usize> {
    let base_dir = home.base_dir();
    let snapshot = Snapshot::take(base_dir, draft)?;
    if snapshot.is_none() && !home.is_configured() {
        bail!("{} has neither a config nor a database\n  name the base directory with --base-dir", base_dir.display());
    }
    let runs = snapshot.as_ref().map_or(&[][..], |snapshot| &snapshot.run_folders);
    for run in runs.iter().map(|run| base_dir.join(run)).filter(|folder| !folder.exists()) {
        output::warn(&format!("{} is missing, so the copy has no output of that run either", run.display()));
    }
    let settings = [
        (home.config_path().to_owned(), "config.json"),
        (home.auth_path(), "auth.json"),
        (base_dir.join("known_hosts"), "known_hosts"),
        (base_dir.join(RETENTION_FILE), RETENTION_FILE),
        (home.sessions_dir().to_owned(), "sessions"),
    ];
    let parts = runs.iter().map(|run| (base_dir.join(run), draft.join(run)));
    for (source, copy) in parts.chain(settings.map(|(source, name)| (source, draft.join(name)))) {
        copy_all(&source, &copy, draft).map_err(|error| {
            let remedy = "check its permissions, and the free space where the backup goes";
            anyhow::anyhow!("cannot copy {}: {error}; no backup was made\n  {remedy}", source.display())
        })?;
    }
    fs::write(draft.join(".gitignore"), "*\n").context("the disk of the backup is full; no backup was made")?;
    Ok(runs.len())
}

/// A file or a folder, if it exists. The draft itself may lie in it.
fn copy_all(source: &Path, copy: &Path, draft: &Path) -> io::Result<()> {
    if !source.try_exists()? {
        return Ok(());
    } else if source.is_file() {
        return fs::copy(source, copy).map(drop);
    }
    fs::create_dir_all(copy)?;
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        if !entry.file_type()?.is_symlink() && Some(entry.file_name().as_os_str()) != draft.file_name() {
            copy_all(&entry.path(), &copy.join(entry.file_name()), draft)?;
        }
    }
    Ok(())
}

/// Puts all of it on the disk, then gives it its name. Answers its size.
fn publish(draft: &Path, target: &Path, parent: &Path) -> io::Result<u64> {
    let mut bytes = 0;
    for entry in WalkDir::new(draft) {
        let file = File::open(entry?.path())?;
        file.sync_all()?;
        bytes += Some(file.metadata()?).filter(fs::Metadata::is_file).map_or(0, |file| file.len());
    }
    fs::rename(draft, target)?;
    File::open(parent)?.sync_all()?;
    Ok(bytes)
}
