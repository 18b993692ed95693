//! What waits to be sent: a file for each run and each fix, in `outbox/` of the base directory.
//!
//! A run's file is its whole bundle, so it outlasts the run's eviction. The service takes a repeat for what it is, so
//! two processes may send the same file.
//!
//! Invariant (only its own): the base directory is in the project, so a clone may bring an outbox. A file's name has its
//! inode and its time, which no checkout or archive reproduces, and one with another name is sent only when asked for.

use crate::visit::Content;
use crate::{Error, Patience, Result, Team, Visit};
use reqwest::Method;
use serde_json::Value;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;
use std::time::{Duration, Instant};

const FOLDER: &str = "outbox";
/// In the outbox, for what the service will never take.
const REFUSED: &str = "refused";
/// A larger run is worth asking whether the service has it. It waits for a push, and holds up no other command.
const SMALL_RUN_BYTES: u64 = 400 << 10;
const TIME_IN_PASSING: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Run,
    Fix,
}

impl Kind {
    fn extension(self) -> &'static str {
        match self {
            Kind::Run => "run",
            Kind::Fix => "fix",
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Parcel {
    pub kind: Kind,
    /// The run's, or the entry's.
    pub id: String,
    /// False if it came with a clone, or with a copy of the base directory.
    pub is_own: bool,
    path: PathBuf,
}

pub struct Delivery {
    pub parcel: Parcel,
    pub answer: Result<Value>,
}

impl Team {
    /// Puts a parcel in the outbox, for good. It replaces one with the same id.
    pub fn pack(&self, kind: Kind, id: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Parcel> {
        let (folder, earlier) = (self.outbox(), self.waiting());
        let pack = || {
            self.home.create_base_dir()?;
            fs::DirBuilder::new().mode(0o700).recursive(true).create(&folder)?;
            let mut draft = BufWriter::new(tempfile::NamedTempFile::new_in(&folder)?);
            write(&mut draft)?;
            let draft = draft.into_inner().map_err(io::IntoInnerError::into_error)?;
            draft.as_file().sync_all()?;
            let path = folder.join(format!("{id}.{}.{}", stamp(&draft.as_file().metadata()?), kind.extension()));
            draft.persist(&path)?;
            glassbox_config::sync_folder(&folder).map(|()| path)
        };
        let path = pack().map_err(|error| Error::Outbox(format!("{}: {error}", folder.display())))?;
        for replaced in earlier.iter().filter(|parcel| parcel.id == id && parcel.path != path) {
            let _ = fs::remove_file(&replaced.path);
        }
        Ok(Parcel { kind, id: id.to_owned(), is_own: true, path })
    }

    /// Oldest first.
    pub fn waiting(&self) -> Vec<Parcel> {
        let read = |entry: fs::DirEntry| {
            let (path, file) = (entry.path(), entry.metadata().ok().filter(Metadata::is_file)?);
            let kind =
                [Kind::Run, Kind::Fix].into_iter().find(|kind| path.extension() == Some(kind.extension().as_ref()))?;
            let (id, stamped) = path.file_stem()?.to_str()?.split_once('.')?;
            Some((file.modified().ok()?, Parcel { kind, id: id.to_owned(), is_own: stamped == stamp(&file), path }))
        };
        let mut parcels = Vec::from_iter(fs::read_dir(self.outbox()).into_iter().flatten().flatten().filter_map(read));
        parcels.sort_by_key(|(written, _)| *written);
        parcels.into_iter().map(|(_, parcel)| parcel).collect()
    }

    fn outbox(&self) -> PathBuf {
        self.home.base_dir().join(FOLDER)
    }
}

fn stamp(file: &Metadata) -> String {
    format!("{:x}-{:x}", file.ino(), file.mtime_nsec())
}

impl Visit<'_> {
    /// Answers what the service did. The parcel stays in the outbox unless that has taken it, or never will.
    pub fn send(&self, parcel: &Parcel) -> Result<Value> {
        let unreadable = |error| Error::Outbox(format!("{}: {error}", parcel.path.display()));
        let answer = match parcel.kind {
            Kind::Fix => {
                let route = format!("api/fixes{}", if parcel.is_own { "" } else { "?review=true" });
                self.request(Method::POST, &route, Content::Json(fs::read(&parcel.path).map_err(unreadable)?))
            }
            Kind::Run => {
                let file = File::open(&parcel.path).map_err(unreadable)?;
                let length = file.metadata().map_err(unreadable)?.len();
                self.send_run(&parcel.id, file, length)
            }
        };
        match answer {
            Ok(_) => drop(fs::remove_file(&parcel.path)),
            Err(Error::Refused(why)) => {
                let kept = self.team.outbox().join(REFUSED).join(parcel.path.file_name().unwrap_or_default());
                let _ = fs::create_dir_all(kept.with_file_name("")).and_then(|()| fs::rename(&parcel.path, &kept));
                return Err(Error::Refused(format!("{why}\n  it is kept as {}", kept.display())));
            }
            Err(_) => {}
        }
        answer
    }

    fn send_run(&self, id: &str, file: File, length: u64) -> Result<Value> {
        // This also finds a service that hangs before an upload is given its longer time.
        if length > SMALL_RUN_BYTES || self.patience != Patience::Brief {
            let known: Value = self.get("api/runs", &[("id", id.to_owned())])?;
            if known["items"][0]["pushedBy"].is_string() {
                return Ok(serde_json::json!({"id": id, "isNew": false}));
            }
        }
        self.request(Method::PUT, &format!("api/runs/{id}"), Content::Bundle(file, length))
    }

    /// Sends this base directory's own parcels. A brief visit takes only small ones, and not for long.
    pub fn flush(&self, except: Option<&Parcel>) -> Vec<Delivery> {
        self.deliver(self.team.waiting().into_iter().filter(|parcel| parcel.is_own && Some(parcel) != except))
    }

    /// Goes on until the service fails to answer.
    pub fn deliver(&self, parcels: impl IntoIterator<Item = Parcel>) -> Vec<Delivery> {
        let (began, is_brief, mut sent) = (Instant::now(), self.patience == Patience::Brief, Vec::new());
        for parcel in parcels {
            let stuck = |why| format!("{why}\n  to give it up, delete {}", parcel.path.display());
            if self.time_left().is_err() || is_brief && began.elapsed() > TIME_IN_PASSING {
                break;
            } else if parcel.path.metadata().is_ok_and(|file| !is_brief || file.len() <= SMALL_RUN_BYTES) {
                let answer = self.send(&parcel).map_err(|error| match error {
                    Error::Denied(why) => Error::Denied(stuck(why)),
                    Error::Failed(why) => Error::Failed(stuck(why)),
                    other => other,
                });
                sent.push(Delivery { answer, parcel });
            }
        }
        sent
    }
}
