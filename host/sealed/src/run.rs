use crate::log::{Record, StoredLog};
use crate::{Details, InMemory, Log, RunFiles, Screenshot, Seal};
use glassbox_model::{Event, Level, MILLISECOND, Run, Test, Timestamp};
use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

/// A query names the file that it writes after the type.
const IMAGES: [&str; 3] = ["image/jpeg", "image/png", "image/webp"];

/// All the evidence of one run. Its texts are masked.
pub struct SealedRun {
    pub run: Run,
    /// A test's place here is its number.
    pub tests: Vec<Test>,
    /// In order of time. An event's place here is its id.
    pub events: Vec<Event>,
    pub details: Details,
    pub seal: Seal,
    pub files: Arc<dyn RunFiles>,
}

impl SealedRun {
    /// Of a run that has no evidence yet.
    pub fn empty(run: Run) -> SealedRun {
        let (details, seal, files) = (Details::default(), Seal::default(), Arc::new(InMemory::default()));
        SealedRun { run, tests: Vec::new(), events: Vec::new(), details, seal, files }
    }

    pub fn events_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Event> {
        self.events.iter().filter(move |event| event.kind == kind)
    }

    /// The logs of services, as opposed to a program's output, with their numbers.
    pub fn backend_logs(&self) -> impl Iterator<Item = (usize, &Log)> {
        self.details.logs.iter().enumerate().filter(|(_, log)| !log.info.is_output)
    }

    pub fn open(&self, log: &Log) -> io::Result<StoredLog> {
        StoredLog::open(&*self.files, &log.file).map_err(|error| {
            let name = &log.info.name;
            // The error about a damaged file, or an object store that is down, has named its remedy.
            use io::ErrorKind::{InvalidData, NotConnected, Unsupported};
            let is_told = matches!(error.kind(), InvalidData | Unsupported | NotConnected);
            let remedy = if is_told { "" } else { "; run the command or the digest again" };
            io::Error::new(error.kind(), format!("cannot read the stored log of {name}: {error}{remedy}"))
        })
    }

    /// Visits all the records of a log, in order and in bounded memory.
    pub fn scan(&self, log: &Log, mut visit: impl FnMut(&Record<'_>)) -> io::Result<()> {
        self.open(log)?.for_each(|record| {
            visit(record);
            ControlFlow::Continue(())
        })
    }

    pub fn screenshot(&self, screenshot: &Screenshot) -> io::Result<Vec<u8>> {
        self.files.read(&screenshot.file).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot read the stored screenshot: {error}; run the command again"))
        })
    }

    /// For a run from outside: what its readers take for granted.
    pub fn check(&self) -> Result<(), &'static str> {
        let SealedRun { tests, events, details, seal, .. } = self;
        let ties = || seal.ties.iter().flat_map(|log| &log.ties);
        let mut named_tests = (events.iter().filter_map(|event| event.test))
            .chain(details.screenshots.iter().filter_map(|screenshot| screenshot.test))
            .chain(ties().flat_map(|tie| tie.tests.iter().copied()));
        if named_tests.any(|test| test as usize >= tests.len()) {
            Err("it refers to a test that it lacks")
        } else if ties().filter_map(|tie| tie.request).any(|(event, _)| event >= events.len()) {
            Err("it refers to a request that it lacks")
        } else if details.screenshots.iter().any(|screenshot| !IMAGES.contains(&screenshot.media_type.as_str())) {
            Err("one of its screenshots is no image")
        } else {
            Ok(())
        }
    }

    /// Whether the frames of a record at this level are resolved. Naming a folder of source maps asks for all.
    pub fn resolves_frames_at(&self, level: Level) -> bool {
        level >= Level::ERROR || self.details.source_maps.is_some()
    }

    /// Milliseconds since the run began; for a digest, since its first event.
    pub fn offset_ms(&self, time: Timestamp) -> i64 {
        let first = || self.events.iter().map(|event| event.time).find(|&time| time > 0).unwrap_or(0);
        let start = if self.run.is_digest { first() } else { self.run.started };
        (time as i64 - start as i64) / MILLISECOND as i64
    }
}
