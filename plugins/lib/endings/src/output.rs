//! How a program's output or a CI job's log ended. A line that sums up outranks the errors before it, as passing
//! tests provoke errors too.

use crate::closing_words::{Said, Scope, said};
use crate::{Document, Doubt, Ending, Outcome, last_words};
use diagnostics::{Kind, has_foreign_trouble, is_crash, names_a_line};

/// The counts of one run stand this close together: `1 failed`, the test's name, `3 passed`.
const LINES_OF_A_SUMMARY: u32 = 8;
/// After this many lines of further work, a success is no longer the last word.
const LINES_OF_NEW_WORK: u32 = 3;

#[derive(Default)]
pub struct OutputWatch {
    document: Option<Document>,
    job: Job,
    /// The widest piece of work that has begun and not been summed up.
    under_way: Option<Scope>,
    success: Option<Scope>,
    work_since_success: u32,
    /// By a count, a compiler or a sanitizer. Only the success of a whole build or job takes it back.
    has_failed: bool,
    last_count_failed: bool,
    last_summary_failed: bool,
    lines_since_count: u32,
    /// The worst since the last success, unless a test passed after it.
    error: Option<Kind>,
    /// The last line, if it mentions trouble in words that are no sure sign elsewhere: `Host key verification failed.`
    last_mention: String,
    has_trouble: bool,
    has_foreign_trouble: bool,
    /// unittest's `OK` follows `Ran 3 tests`.
    follows_ran: bool,
}

#[derive(Default)]
struct Job {
    is_job: bool,
    has_failed: bool,
    /// It reached its clean-up. GitHub and Azure have no line for success.
    is_over: bool,
    is_in_script: bool,
    /// The step's last line was flagged as an error.
    is_flagged: bool,
}

impl OutputWatch {
    pub fn new(is_job: bool, document: Option<Document>) -> OutputWatch {
        OutputWatch { document, job: Job { is_job, ..Job::default() }, ..OutputWatch::default() }
    }

    /// The step before it has passed, unless the CI system said otherwise.
    pub fn start_step(&mut self, is_script: bool) {
        self.end_step();
        (self.job.is_over, self.job.is_in_script, self.under_way) = (false, is_script, Some(Scope::Job));
    }

    /// The CI system has gone on to clean up.
    pub fn end_job(&mut self) {
        self.end_step();
        (self.job.is_over, self.job.is_in_script) = (true, false);
    }

    fn end_step(&mut self) {
        self.job.has_failed |= self.job.is_flagged;
        self.error = None;
    }

    /// A line that a program or the CI system printed, without its time stamp.
    pub fn read(&mut self, line: &str, kind: Kind) {
        if kind == Kind::Decoration {
            return;
        }
        self.has_trouble |= kind >= Kind::Mention;
        self.lines_since_count = self.lines_since_count.saturating_add(1);
        let follows_ran = std::mem::replace(&mut self.follows_ran, line.starts_with("Ran "));
        let said = if follows_ran && line == "OK" { Some(Said::Passed(Scope::Tests)) } else { said(line, kind) };
        self.job.read(line, kind, said);
        self.last_mention.clear();
        if kind == Kind::Mention && said.is_none() {
            self.last_mention.push_str(line);
        }
        match said {
            Some(Said::Began(scope)) => self.under_way = self.under_way.max(Some(scope)),
            Some(Said::Passed(scope)) => self.pass(scope),
            Some(Said::Failed(scope)) => {
                self.has_failed = true;
                if scope == Scope::Tests {
                    (self.last_count_failed, self.last_summary_failed, self.lines_since_count) = (true, true, 0);
                }
            }
            None => self.read_other(line, kind),
        }
    }

    fn pass(&mut self, scope: Scope) {
        // Maven and Gradle can be told to ignore failed tests, so only a job's word takes those back.
        if scope == Scope::Job || scope == Scope::Build && !self.last_count_failed {
            (self.has_failed, self.last_summary_failed) = (false, false);
        }
        if scope >= Scope::Tests {
            (self.error, self.has_foreign_trouble, self.last_count_failed) = (None, false, false);
            self.last_summary_failed &= self.lines_since_count <= LINES_OF_A_SUMMARY;
        }
        self.under_way = self.under_way.filter(|&begun| begun > scope);
        if scope > Scope::Step || self.success.is_none() {
            self.success = Some(scope);
        }
        self.work_since_success = 0;
    }

    fn read_other(&mut self, line: &str, kind: Kind) {
        let is_compilers = kind == Kind::Error && names_a_line(line) && line.contains(" error");
        let is_sanitizers = kind == Kind::Crash && (line.contains("Sanitizer: ") || line.contains(": runtime error: "));
        self.has_failed |= is_compilers
            || is_sanitizers
            || kind == Kind::Exit && line.contains(": *** ") && !line.ends_with("(ignored)");
        match kind {
            Kind::Passed => self.error = self.error.filter(|&error| error == Kind::FailedTest),
            Kind::Mention => self.has_foreign_trouble |= has_foreign_trouble(line),
            // `3 vulnerabilities` and talk of signals fail nothing.
            Kind::Summary if !["fail", "Fail", "FAIL", "rror"].iter().any(|word| line.contains(word)) => {}
            Kind::Crash if !is_crash(line) => {}
            _ if kind.is_failure() => self.error = self.error.max(Some(kind.min(Kind::FailedTest))),
            _ => {}
        }
        let is_work = kind.is_routine() && !line.starts_with('?') || self.success == Some(Scope::Step);
        self.work_since_success = self.work_since_success.saturating_add(is_work.into());
        let announces_work = self.success == Some(Scope::Step) && line.ends_with("...");
        if (self.work_since_success >= LINES_OF_NEW_WORK || announces_work) && self.success != Some(Scope::Job) {
            self.success = None;
        }
    }

    pub fn ending(&self) -> Ending {
        let failed = Ending::sure(if self.last_summary_failed { Outcome::FailedTests } else { Outcome::Failed });
        let has_given_up = last_words::gives_up(&self.last_mention, Kind::Mention) && !self.has_foreign_trouble;
        let doubt = match self.under_way {
            _ if self.has_foreign_trouble => Some(Doubt::Foreign),
            Some(_) => Some(Doubt::UnfinishedJob),
            None => self.success.is_none().then_some(Doubt::NoVerdict),
        };
        match (self.document, self.error) {
            (Some(document), _) => document.ending(self.has_trouble),
            _ if self.job.has_failed || self.job.is_flagged => failed,
            _ if self.success == Some(Scope::Job) && self.under_way.is_none() => Ending::sure(Outcome::Passed),
            _ if self.job.is_over && self.last_count_failed => failed,
            _ if self.job.is_over => Ending::sure(Outcome::Passed),
            _ if self.has_failed || has_given_up => failed,
            (_, Some(error)) if error >= Kind::Exit => failed,
            (_, Some(_)) if doubt.is_some() => Ending { outcome: Outcome::Errors, doubt },
            _ => doubt.map_or(Ending::sure(Outcome::Passed), Ending::doubtful),
        }
    }
}

impl Job {
    /// A script that fails gets a line with its exit code. So a flag that it outlives is only a problem matcher's,
    /// while an action fails by its flag alone.
    fn read(&mut self, line: &str, kind: Kind, said: Option<Said>) {
        let is_flag = line.starts_with("##[error]");
        let is_systems = is_flag || self.is_job && !self.is_in_script && said.is_none();
        self.has_failed |= kind == Kind::Verdict && is_systems || is_flag && !self.is_in_script;
        self.is_flagged = is_flag;
    }
}
