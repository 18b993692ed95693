//! The calls into a plugin. Each module converts the types of one interface and checks its answers.

pub mod adapter;
mod examiner;
mod filter;
pub mod knowledge;
pub mod logs;
mod reports;

const MAX_CONFIDENCE: u8 = 100;

/// Returns the fault of a bad answer, with this message, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Fault::BadAnswer(format!($($message)+)));
        }
    };
}
use ensure;
