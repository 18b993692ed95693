//! Templates of log messages. [`template`] masks what is variable by its looks, with no state;
//! [`Clusters`] finds the words that only other messages show to be variable.
//!
//! Invariant: a template depends on the message alone, on any machine and in any run.

mod clusters;
mod neighbours;
mod vocabulary;
mod words;

pub use clusters::Clusters;
pub use words::{Words, hash, name_class, status_class};

/// The hash of `message` with its variable parts masked. Never 0.
pub fn template(message: &[u8]) -> u64 {
    let mut words = Words::default();
    words.read(message);
    words.template(0)
}
