//! Every number that `rank` decides by. A score runs from 0 to 100, and an item with a higher one is shown sooner.
//!
//! A triple is indexed by [`Clarity`](crate::scoring::Clarity): for a failure that is unexplained, that has a lead,
//! and that is explained.

/// A score for an item that occurs only in the failure, and one for an item that also occurs when all is well.
pub struct ByNoise {
    pub lead: i32,
    pub noise: i32,
}

// Thresholds.

/// From here on, an item may name a cause.
pub const STRONG: i32 = 78;
/// From here on, it says why, and not only that something went wrong.
pub const DECISIVE: i32 = 89;
/// Anything weaker is left out even when there is room: a reader takes what is shown for a clue.
pub const WORTH_SHOWING: i32 = 20;
pub const WORTH_SHOWING_IN_A_CAUSE: [i32; 3] = [WORTH_SHOWING, WORTH_SHOWING, 48];
pub const WORTH_SHOWING_BESIDE_CAUSES: [i32; 3] = [30, 40, 48];
/// Weaker noise is left out of a cause that has a lead.
pub const NOISE_BESIDE_A_LEAD: i32 = 60;

// Failures, and the turns that causes take.

pub const FIRST_FAILURE: i32 = 100;
/// A cause's failures in other words start below this, and fall by the step.
pub const FURTHER_FAILURE: i32 = 58;
pub const FURTHER_FAILURE_STEP: i32 = 6;
/// A failure that adds only values comes after the first failure of every cause.
pub const REPEATED_FAILURE: i32 = FIRST_FAILURE - LATER_CAUSE_MOST - 1;
/// Each further item of a cause loses this, so that no cause starves another.
pub const TURN: i32 = 3;
pub const MOST_TURNS: i32 = 8;
/// Each cause past these loses the step, so that its headline gives way to their evidence.
pub const CAUSES_IN_FULL: usize = 3;
pub const LATER_CAUSE_STEP: i32 = 7;
pub const LATER_CAUSE_MOST: i32 = 70;
/// So many requests and statements of the first cause come before those later causes, which they often explain too.
pub const FIRST_EXCHANGES: usize = 2;
pub const FIRST_EXCHANGE: i32 = FIRST_FAILURE - LATER_CAUSE_STEP + 1;

// What makes a cause.

/// The same exception at this many lines is one cause; at fewer if it passed through a library.
pub const PLACES_OF_A_COMMON_FAULT: usize = 10;
pub const PLACES_OF_A_LIBRARYS_FAULT: usize = 5;
/// Within a cause, a message is listed for so many of its places, and counted for the rest.
pub const PLACES_LISTED: usize = 4;
/// Where evidence names the cause, its failures' values are only symptoms: so many are listed.
pub const REPEATS_BESIDE_A_LEAD: usize = 2;
/// Further causes in the same words come after all others.
pub const CAUSES_ALIKE_IN_FRONT: usize = 3;

// Events, by themselves.

pub const CONTAINER: i32 = 94;
pub const OBSTRUCTION: i32 = 93;
pub const PAGE_ERROR: ByNoise = ByNoise { lead: 91, noise: 46 };
pub const BROWSER_ISSUE: ByNoise = ByNoise { lead: 87, noise: 44 };
pub const DIALOG: ByNoise = ByNoise { lead: 66, noise: 20 };
pub const CONSOLE_ERROR: ByNoise = ByNoise { lead: 80, noise: 32 };
pub const CONSOLE_WARNING: ByNoise = ByNoise { lead: 56, noise: 0 };
pub const CONSOLE_SOUNDS_WRONG: ByNoise = ByNoise { lead: 52, noise: 0 };
pub const CONSOLE_OTHER: ByNoise = ByNoise { lead: 30, noise: 0 };
/// Below `STRONG`, as programs provoke and catch such errors, and those must not merge causes.
pub const FAILED_STATEMENT: ByNoise = ByNoise { lead: 77, noise: 30 };
pub const UNKNOWN_KIND_ERROR: ByNoise = ByNoise { lead: 80, noise: 20 };
pub const UNKNOWN_KIND: ByNoise = ByNoise { lead: 40, noise: 20 };

// Requests, by themselves.

pub const FAILED_REQUEST: i32 = 87;
pub const REDIRECT_LOOP: i32 = 84;
pub const CLIENT_ERROR: i32 = 83;
pub const ERROR_WITH_STATUS_OK: i32 = 82;
/// A page can lack a script and still pass the tests that do not need it.
pub const FAILED_SCRIPT_AS_NOISE: i32 = 64;
pub const SLOW_REQUEST: i32 = 58;
pub const FAILED_REQUEST_AS_NOISE: i32 = 44;
pub const FAILED_IMAGE_OR_FONT: i32 = 40;
/// Lost by a request or a record from outside every failed test.
pub const OUTSIDE_FAILED_TESTS: i32 = 14;
pub const REDIRECTS_OF_A_LOOP: u64 = 3;
pub const SLOW_MS: f64 = 2_000.0;

// Log records, by themselves.

pub const FATAL_RECORD: i32 = 95;
pub const ERROR_RECORD: i32 = 84;
pub const WARNING_SOUNDS_WRONG: i32 = 66;
pub const WARNING_RECORD: i32 = 62;
pub const QUIET_SOUNDS_WRONG: i32 = 53;
pub const QUIET_RECORD: i32 = 36;
/// The least for the last words of a backend that died before the run.
pub const LAST_WORDS_BEFORE_RUN: i32 = 60;
pub const NOISY_ERROR_OF_FAILED_REQUEST: i32 = 66;
pub const NOISY_QUIET_OF_FAILED_REQUEST: i32 = 24;
pub const RARE_NOISY_ERROR: i32 = 30;
pub const OCCURRENCES_OF_A_RARE_ERROR: u64 = 2;
/// Gained by a record of a failed request; less if only its time ties it to that.
pub const ERROR_OF_FAILED_REQUEST: i32 = 6;
pub const ERROR_DURING_FAILED_REQUEST: i32 = 2;
pub const LAST_RECORD_OF_FAILED_REQUEST: i32 = 22;
pub const RECORD_OF_FAILED_REQUEST: i32 = 16;
pub const RECORD_DURING_FAILED_REQUEST: i32 = 10;
/// Lost by a record whose template, but not its words, also occurs when all is well.
pub const FAMILIAR_ERROR: i32 = 16;
pub const FAMILIAR_RECORD: i32 = 28;
/// Lost by a record that floods the log, or that mostly successful requests caused.
pub const BACKGROUND_ERROR: i32 = 8;
pub const BACKGROUND_RECORD: i32 = 22;
pub const OCCURRENCES_OF_A_FLOOD: u64 = 100;
pub const OCCURRENCES_OF_A_FLOOD_PER_TEST: u64 = 2;
pub const SUCCESSES_OF_A_ROUTINE: usize = 2;

// Evidence within a cause.

pub const UNFINISHED_STEP: i32 = 82;
/// From the last one back.
pub const STEPS: [i32; 3] = [50, 40, 34];
pub const PAGE: [i32; 3] = [76, 62, 52];
pub const MISSING_PAGE: i32 = 30;
pub const TEST_OUTPUT: [i32; 3] = [68, 58, 40];
/// Successful responses, the most relevant first, and what they lose.
pub const RESPONSES: [i32; 5] = [72, 56, 48, 42, 36];
pub const RESPONSE_LOSS: [i32; 3] = [0, 18, 26];
/// Statements that succeeded, the most relevant first, and what they lose.
pub const STATEMENTS: [i32; 4] = [66, 56, 48, 40];
pub const STATEMENT_LOSS: [i32; 3] = [0, 10, 16];
/// A request's body scores this much below its request.
pub const REQUEST_BODY_LOSS: i32 = 25;
pub const EXPLAINED_REQUEST_BODY_LOSS: i32 = 38;
/// A weak record gains the score of its request, divided by this.
pub const REQUEST_SHARE_DIVISOR: i32 = 6;
/// Weak evidence from a cause's other tests is divided by this, and loses that.
pub const OTHER_TEST_DIVISOR: i32 = 2;
pub const OTHER_TEST_LOSS: i32 = 4;
/// Gained for each word that an item shares with the failure.
pub const SHARED_WORD: i32 = 5;
pub const MOST_SHARED_WORDS: usize = 3;
/// Among responses, more relevance than this does not count against a later one.
pub const MOST_RESPONSE_RELEVANCE: i32 = 10;

// Evidence beside the causes.

/// A runner's own output mostly repeats its report.
pub const OUTPUT_BESIDE_A_REPORT: i32 = 54;
pub const BESIDE_CAUSES_LOSS: [i32; 3] = [0, 10, 26];
pub const CAUSES_WITH_KEYWORDS: usize = 5;

// Evidence when no runner reported a failure.

/// Output starts here, and loses one point for so many records.
pub const FIRST_OUTPUT: i32 = 76;
pub const OUTPUTS_PER_POINT: i32 = 3;
/// The least for the last page and the last response.
pub const LAST_STATE: i32 = 52;
pub const END_OF_A_LOG_WITHOUT_LEVELS: i32 = 24;
/// Gained by a quiet record within so many lines of one of the first crashes.
pub const BESIDE_A_CRASH: i32 = 10;
pub const LINES_BESIDE_A_CRASH: u64 = 7;
pub const CRASHES_WITH_CONTEXT: usize = 3;
pub const QUIET_BESIDE_WARNINGS_LOSS: i32 = 8;
/// An item loses one point for each doubling of its count, up to this.
pub const MOST_REPEAT_LOSS: u32 = 8;
