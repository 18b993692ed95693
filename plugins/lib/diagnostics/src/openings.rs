//! Lines whose first words settle what they are.

use crate::Kind::{self, *};

#[rustfmt::skip]
const GROUPS: &[(Kind, &[&str])] = &[
    (Verdict, &[
        "Process completed with exit code", "The operation was canceled", "The job has exceeded", "The job running on",
        "The runner has received a shutdown", "The action '", "The action has timed out", "ERROR: Job failed",
        "Finished: FAILURE", "Finished: ABORTED", "Finished: UNSTABLE", "ERROR: script returned exit code",
        "Bash exited with code", "PowerShell exited with code", "Cmd.exe exited with code", "Exited with code exit status",
        "🚨 Error: The command exited", "Done. Your build exited with 1", "Too long with no output",
        "Error: Process completed with exit code",
    ]),
    (Crash, &["panic: ", "fatal error: all goroutines", "Unhandled exception", "Exception in thread", "FATAL ERROR:"]),
    (Crash, &["Invalid read of size", "Invalid write of size", "Invalid free()", "Conditional jump or move depends"]),
    (FailedTest, &[
        "--- FAIL", "not ok ", "● ", "✕ ", "✗ ", "✘ ", "✖ ", "× ", "❌", "• [FAILED]", "• [PANICKED]", "• Failure", "[FAIL]",
        "rspec ./", "TIMEOUT [", "SIGSEGV [", "SIGABRT [", "#   Failed test",
    ]),
    (Error, &[
        "E   ", "Traceback (most recent call last)", "Caused by:", "* What went wrong:", "Execution failed for task",
        "[FAILED] ", "Failure/Error:", "CMake Error", "E: ", "ERR_", "expect(", "Undefined symbols for", "^-- SC",
        "::error",
    ]),
    (Summary, &["FAILURE: Build", "Failed!", "FAIL!", "failures:", "Failures:", "Failed tests:", "Failed examples:"]),
    (Mention, &["diff --git ", "Diff in ", "Would reformat", "would reformat", "modified:  ", "Severity: "]),
    (Comparison, &[
        "Expected", "expected:", "expected [", "Received", "Actual", "actual ", "actual:", "left:", "right:", "got:", "Got:", "want:",
        "But was", "but was", "- Expected", "+ Received", "- Snapshot", "Error Trace:",
    ]),
    (Command, &["$ ", "+ ", "++ ", "[command]", "##[command]", "Running `", "> ["]),
    (Passed, &[
        "--- PASS", "--- SKIP", "ok ", "ok\t", "PASS ", "PASS: ", "SKIP: ", "PASSED ", "SKIPPED ", "SKIP ", "XFAIL ", "XPASS ", "✓", "✔", "√ ", "✅", "○ ",
        "↓ ", "Passed ", "Skipped ", "[       OK ]", "[  PASSED  ]", "[  SKIPPED ]", "?   \t", "test result: ok", "(pass)",
    ]),
    (Progress, &[
        "=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "[ RUN      ]", "# Subtest:", "Compiling ", "Checking ", "Fresh ",
        "Downloading ", "Downloaded ", "Download ", "Collecting ", "collecting ", "Requirement already satisfied",
        "Using cached ", "Installing ", "Unpacking ", "Setting up ", "Preparing to unpack", "Selecting previously", "Get:",
        "Hit:", "go: downloading", "remote: Counting", "remote: Compressing", "Receiving objects", "Resolving deltas",
        "Updating files", "Progress: ", "Progress (", "-- Looking for", "-- Performing Test", "checking ", "[Pipeline]",
        "● Console", "Extension modules:", "sha256:", "extracting sha256:",
    ]),
    (Advice, &[
        "* Try:", "> Run with --", "> Get more help", "* Get more help", "For more information", "For more on this",
        "To see the full stack trace", "Re-run Maven", "[Help ", "-> [Help ", "After correcting the problems",
        "A complete log of this run", "info Visit ", "note: run with `RUST_BACKTRACE", "note: Some details are omitted",
        "Some errors have detailed", "= help: for further information", "See 'docker ", "Node.js v", "You can use '--warning-mode",
        "Deprecated Gradle features", "stack backtrace:", "warning: build failed, waiting", "Please refer to ",
        "note: This error originates from a subprocess", "-- Docs: ", "npm notice", "[notice] ", "Total time:", "Finished at:",
    ]),
];

const MAX_OPENINGS: usize = 256;
const WORDS: usize = MAX_OPENINGS / 64;

/// Every opening, and for each first byte a bit set of those that start with it.
struct Index {
    openings: [(&'static str, Kind); MAX_OPENINGS],
    by_first_byte: [[u64; WORDS]; 256],
}

static INDEX: Index = {
    let mut index = Index { openings: [("", Plain); MAX_OPENINGS], by_first_byte: [[0; WORDS]; 256] };
    let (mut group, mut count) = (0, 0);
    while group < GROUPS.len() {
        let (kind, texts) = GROUPS[group];
        let mut i = 0;
        while i < texts.len() {
            index.openings[count] = (texts[i], kind);
            index.by_first_byte[texts[i].as_bytes()[0] as usize][count / 64] |= 1 << (count % 64);
            count += 1;
            i += 1;
        }
        group += 1;
    }
    index
};

/// The kind of the longest opening that the line has.
pub fn kind(line: &str) -> Option<Kind> {
    let bytes = line.as_bytes();
    let mut longest = None::<(&str, Kind)>;
    for (word, mut bits) in INDEX.by_first_byte[*bytes.first()? as usize].into_iter().enumerate() {
        while bits != 0 {
            let (text, kind) = INDEX.openings[word * 64 + bits.trailing_zeros() as usize];
            bits &= bits - 1;
            let opens = bytes.get(1) == text.as_bytes().get(1) && line.starts_with(text);
            if opens && longest.is_none_or(|(other, _)| other.len() < text.len()) {
                longest = Some((text, kind));
            }
        }
    }
    longest.map(|(_, kind)| kind)
}
