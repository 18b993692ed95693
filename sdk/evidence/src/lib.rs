//! The vocabulary that the host and its plugins share. `docs/evidence.md` describes it in prose.
//!
//! Invariant (no dependencies): every plugin links this crate, so it stays small and does no I/O.
//!
//! ```
//! use glassbox_evidence::{key, stack, view};
//!
//! let attrs = [(key::URL.to_owned(), "http://shop.test/pay?id=7".to_owned())];
//! let request = view::Request::new(&attrs);
//! assert_eq!((request.method(), request.path()), ("GET", "/pay"));
//!
//! let frame = stack::frame("    at charge (src/pay.js:7:11)").unwrap();
//! assert_eq!((frame.file, frame.line, frame.is_user()), ("src/pay.js", 7, true));
//! ```

/// Declares string constants, and `ALL` to list them.
macro_rules! names {
    ($($(#[$doc:meta])* $name:ident = $text:literal;)*) => {
        $($(#[$doc])* pub const $name: &str = $text;)*

        /// Every constant of this module.
        pub const ALL: &[&str] = &[$($name),*];

        /// Whether this is one of [`ALL`].
        pub fn is_known(name: &str) -> bool {
            ALL.contains(&name)
        }
    };
}

pub mod diff;
pub mod key;
pub mod kind;
pub mod stack;
pub mod value;
pub mod view;
