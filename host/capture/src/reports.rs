//! Hands report files to the report readers.

use crate::{attempts, inputs};
use glassbox_logs::Member;
use glassbox_model::{Report, SECOND, Timestamp};
use glassbox_plugins::{Kind, OpenFile, Plugin, Plugins, Roots, claimants};
use globset::{GlobBuilder, GlobSetBuilder};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

/// Folders that hold many files and no report.
pub const NEVER_SEARCHED: [&str; 7] =
    ["node_modules", ".git", ".glassbox", ".venv", "venv", "site-packages", "__pycache__"];
const SEARCH_TIME: Duration = Duration::from_secs(2);
const MOST_COLLECTED: usize = 5_000;
/// File systems stamp by a coarse clock, which may lag a few milliseconds behind ours.
const STAMP_LAG: u64 = SECOND / 100;

pub struct Readers<'a> {
    readers: Vec<Plugin>,
    roots: &'a Roots,
}

impl<'a> Readers<'a> {
    pub fn new(plugins: &Plugins, roots: &'a Roots, warnings: &mut Vec<String>) -> Readers<'a> {
        Readers { readers: plugins.of_kind(Kind::ReportReader, warnings), roots }
    }

    /// The readers that claim a file, if any does: those that the user chose, then the surest first.
    pub fn choose(&self, name: &str, head: &[u8], warnings: &mut Vec<String>) -> Option<Vec<Plugin>> {
        let claims = claimants(&self.readers, Kind::ReportReader, warnings, |reader| reader.recognize(name, head));
        (!claims.is_empty()).then_some(claims)
    }

    /// When a reader fails, the next has its turn.
    pub fn read(&self, readers: Vec<Plugin>, mut member: Member<'_>) -> io::Result<Report> {
        let file_name = Path::new(&member.name).file_name().unwrap_or("report".as_ref());
        let path = Path::new("report").join(file_name);
        // The copy is not masked, so it has no name, and cannot outlive the process.
        let mut file = tempfile::tempfile_in(&self.roots.run)?;
        io::copy(&mut member.reader, &mut file)?;
        let copy = Arc::new(OpenFile { path: path.to_string_lossy().into_owned(), file });
        let read = |reader: &Plugin| reader.read_open_report(self.roots, &copy);
        let mut failures = Vec::new();
        let answer = readers.iter().find_map(|reader| reader.ask_or_fall_back(Kind::ReportReader, &mut failures, read));
        let mut report = answer.map(|(_, report)| report).unwrap_or_default();
        attempts::scope(&mut report, &member.name);
        report.warnings.splice(..0, failures);
        let gaps = report.events.iter().filter(|event| event.is_gap_in_report());
        report.warnings.splice(..0, gaps.map(|gap| gap.text.clone()));
        for warning in &mut report.warnings {
            *warning = format!("{}: {warning}", member.name);
        }
        Ok(report)
    }

    /// Reads the files that a command wrote, passing over those that are no reports.
    pub fn read_all(&self, paths: &[PathBuf]) -> Report {
        let mut report = Report::default();
        for path in paths {
            let mut visit = |member: Member<'_>| {
                if let Some(reader) = self.choose(&member.name, &member.head, &mut report.warnings) {
                    report.append(self.read(reader, member)?);
                }
                Ok(())
            };
            if let Err(error) = inputs::unpack(self.roots, path, &mut visit, &|_, _| true) {
                report.warnings.push(error.to_string());
            }
        }
        report
    }
}

/// The files of the project that match a glob and were written since `since`.
pub fn written_since(roots: &Roots, globs: &[String], since: Timestamp) -> Vec<PathBuf> {
    let mut set = GlobSetBuilder::new();
    for glob in globs.iter().filter_map(|glob| GlobBuilder::new(glob).literal_separator(true).build().ok()) {
        set.add(glob);
    }
    let (Ok(set), Ok(project)) = (set.build(), roots.reach.locate(&roots.project)) else { return Vec::new() };
    let project = &*project;
    let since = UNIX_EPOCH + Duration::from_nanos(since - STAMP_LAG);
    let deadline = Instant::now() + SEARCH_TIME;
    let is_searched =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !NEVER_SEARCHED.iter().any(|name| entry.file_name() == *name);
    let entries = walkdir::WalkDir::new(project).same_file_system(true).into_iter().filter_entry(is_searched).flatten();
    let mut paths: Vec<PathBuf> = entries
        .take_while(|_| !set.is_empty() && Instant::now() < deadline)
        .filter(|entry| {
            entry.file_type().is_file() && entry.path().strip_prefix(project).is_ok_and(|path| set.is_match(path))
        })
        .filter(|entry| entry.metadata().ok().and_then(|data| data.modified().ok()).is_some_and(|time| time >= since))
        .filter_map(|entry| Some(roots.project.join(entry.path().strip_prefix(project).ok()?)))
        .take(MOST_COLLECTED)
        .collect();
    paths.sort();
    paths
}
