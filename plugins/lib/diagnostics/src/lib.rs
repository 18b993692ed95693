//! Tells what a line of a program's output is, whichever compiler, linter, package manager or
//! test runner wrote it. The `console` parser sets levels by it, and the `excerpt` filter ranks by it.
//!
//! Invariant: a line is judged alone, once time stamps and colours are gone.

mod classify;
mod crashes;
mod cues;
mod memory_map;
mod openings;
mod shapes;

pub use classify::classify;
pub use crashes::{is_crash, is_shell_error};
pub use cues::{first_cue, has_foreign_trouble};
pub use memory_map::MemoryMap;
pub use shapes::{indent, is_code_frame, is_decoration, names_a_line, without_label};

/// What a line is. Where several kinds fit, the greatest holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Blank, a rule or a row of carets.
    Decoration,
    /// What a tool says after any failure: `Run with --stacktrace`.
    Advice,
    /// `Compiling`, `Downloading`, a test that starts, a row of dots.
    Progress,
    Plain,
    /// A test that passed or was skipped, or a count of no failures.
    Passed,
    /// A command as a shell or task runner echoes it.
    Command,
    /// A frame in a dependency or the runtime.
    LibraryFrame,
    /// A frame or a `file:line` in the project's own code.
    Location,
    /// A side of an assertion: `Expected: 3`, `left: 107`.
    Comparison,
    /// Prose that may tell of trouble: `could not connect`.
    Mention,
    Warning,
    /// An error in an application's log, which passing tests cause too.
    LoggedError,
    /// A program's exit code, other than 0.
    Exit,
    /// `2 failed, 40 passed`, `BUILD FAILED`.
    Summary,
    Error,
    /// The name of a test or task that failed.
    FailedTest,
    Crash,
    /// The CI system's own word that a step or the job failed.
    Verdict,
}

impl Kind {
    /// Whether the line says for certain that something failed.
    pub fn is_failure(self) -> bool {
        self >= Kind::LoggedError
    }

    /// Whether the line shows that work went on as usual.
    pub fn is_routine(self) -> bool {
        matches!(self, Kind::Progress | Kind::Passed)
    }

    pub fn is_frame(self) -> bool {
        matches!(self, Kind::LibraryFrame | Kind::Location)
    }
}
