//! Every number that `budget` decides by. A weight runs from 0 to 1, and compares the pieces of one item.
//!
//! A `Falling` weight is for pieces of which each says less than the one before.

/// Starts at `first`, and is divided by `1 + fall × n` for the n-th piece, down to `least`.
pub struct Falling {
    first: f32,
    fall: f32,
    least: f32,
}

impl Falling {
    const fn new(first: f32, fall: f32, least: f32) -> Falling {
        Falling { first, fall, least }
    }

    pub fn at(&self, n: f32) -> f32 {
        (self.first / (1.0 + self.fall * n)).max(self.least)
    }
}

// Thresholds.

/// A piece of this weight or less is dropped even when there is room.
pub const NEVER: f32 = 0.1;
/// For a piece that is shown only when all else has found room.
pub const SPARE: f32 = 0.11;

// Items.

/// By an item's place in the order that the earlier filters chose.
pub const ITEM: Falling = Falling::new(1.0, 0.11, 0.0);
/// After so many failures of one cause, the next keep a share of their worth, and so follow the details of other causes.
pub const EARLY_FAILURES: usize = 3;
pub const LATE_FAILURE_SHARE: f32 = 0.4;
/// In a cause's further failures, the lines other than the headline or the values keep this share.
pub const FURTHER_FAILURE_SHARE: f32 = 0.2;
/// A line counts as a value if it has this share of the weight of the best that is new.
pub const FURTHER_VALUE_SHARE: f32 = 0.85;

// Messages.

/// By a line's position to the power of 1.5.
pub const PROSE: Falling = Falling::new(1.0, 0.14, 0.12);
pub const LAST_LINE: f32 = 0.45;
pub const TELLING_LINE: f32 = 0.4;
pub const SHARED_WORDS_OF_A_TELLING_LINE: usize = 3;
/// A call log's `waiting` and `retrying`, after its first lines.
pub const WAITING_STEP: f32 = 0.2;
pub const LINES_BEFORE_WAITING: f32 = 2.0;

// The parts of a long line, as shares of its weight. The first has all of it, as has one with a difference.

pub const PART: Falling = Falling::new(0.8, 1.0, 0.0);
pub const PART_WITH_SHARED_WORDS: Falling = Falling::new(0.7, 0.02, 0.0);
pub const SHARED_WORDS_OF_A_PART: usize = 2;
pub const LAST_PART: f32 = 0.6;
/// Between the first and the last difference of two values.
pub const PART_BETWEEN_DIFFERENCES: Falling = Falling::new(0.4, 0.1, 0.0);

// Stacks.

pub const CHAINED_EXCEPTION: f32 = 0.96;
/// The user's frames from the innermost on. Further ones are spare.
pub const OWN_FRAMES: [f32; 4] = [0.92, 0.5, 0.3, 0.16];
/// The top frame, when the user has none.
pub const LIBRARY_FRAME: f32 = 0.3;
pub const SOURCE_LINE_SHARE: f32 = 0.7;
/// A line that says what the stack below it did: `freed by thread T0 here:`.
pub const STACK_HEADING: f32 = 0.9;

// Comparisons.

/// `Expected: …` and `Received: …`.
pub const COMPARED_VALUE: f32 = 0.95;
/// By the number of changed lines above it.
pub const CHANGED_LINE: Falling = Falling::new(0.94, 0.07, 0.15);
pub const AUTHORS_MESSAGE: f32 = 0.93;
pub const LEGEND: f32 = 0.6;
/// Shares of a changed line's weight.
pub const MARKER_SHARE: f32 = 0.85;
pub const ENCLOSING_KEY_SHARE: f32 = 0.8;
pub const IDENTIFYING_FIELD_SHARE: f32 = 0.72;
pub const ENCLOSING_BRACKET_SHARE: f32 = 0.4;
pub const NEIGHBOURING_FIELD_SHARE: f32 = 0.32;
pub const NEIGHBOURING_FIELDS: usize = 3;

// Output, by a line's distance from the end if a test printed it, and else from the start.

pub const TELLING_PRINT: Falling = Falling::new(1.0, 0.01, SPARE);
pub const PRINT: Falling = Falling::new(0.7, 0.8, 0.0);
pub const SHARED_WORDS_OF_A_TELLING_PRINT: usize = 2;
/// Up to this distance, any line that is no exact repeat is at least spare.
pub const SPARE_PRINTS: usize = 30;
pub const OUTPUT_LINE: Falling = Falling::new(1.0, 0.002, SPARE);

// SQL. The statement and its result have 1.

pub const SQL_PARAMETERS: f32 = 0.95;

// Accessibility trees.

pub const NEAR_MATCH: f32 = 1.0;
pub const FURTHER_NEAR_MATCH: f32 = 0.7;
pub const DIALOG: f32 = 1.0;
pub const UNNAMED_DIALOG: f32 = 0.6;
pub const IN_A_DIALOG: f32 = 0.85;
pub const HEADING: f32 = 0.75;
pub const SOUGHT_ROLE: f32 = 0.7;
pub const NODE: f32 = 0.5;
/// In a menu, a banner or a footer.
pub const IN_CHROME: f32 = 0.11;
pub const TELLING_IN_CHROME: f32 = 0.4;
/// A node that sounds wrong or shares words with the failure, and what each such word adds.
pub const TELLING_NODE: f32 = 0.7;
pub const SHARED_WORD_OF_A_NODE: f32 = 0.1;
pub const MOST_SHARED_WORDS_OF_A_NODE: usize = 3;
/// A share, by the number of nodes of the same role above it. A faint one counts as a part of one.
pub const REPEATED_ROLE: Falling = Falling::new(1.0, 0.08, 0.0);
pub const FAINT_NODE: f32 = 0.2;
pub const FAINT_NODE_COUNT: f32 = 0.25;
/// Of the nodes that differ only in numbers, when a near match explains the failure.
pub const MOST_NODES_ALIKE: usize = 2;

// Bodies, by a part's place after the first.

pub const FAILED_BODY: Falling = Falling::new(0.85, 0.25, 0.12);
pub const BODY: Falling = Falling::new(0.7, 0.25, 0.12);
pub const MARKUP_BODY: Falling = Falling::new(0.5, 0.25, 0.12);
/// A part that shares more words with the failure than most do, and what each further word adds.
pub const TELLING_BODY_PART: f32 = 0.75;
pub const SHARED_WORD_OF_A_BODY: f32 = 0.05;
pub const MOST_SHARED_WORDS_OF_A_BODY: usize = 4;
