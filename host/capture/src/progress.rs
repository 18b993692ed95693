//! What a command has printed so far, for whoever waits.

use glassbox_model::{Masker, cut};
use glassbox_sources::Spool;
use std::sync::{Arc, OnceLock};

const LONGEST_LINE: usize = 200;

#[derive(Clone, Default)]
pub struct Progress(Arc<OnceLock<([Spool; 2], Masker)>>);

impl Progress {
    pub(crate) fn watch(&self, spools: [Spool; 2], masker: Masker) {
        self.0.get_or_init(|| (spools, masker));
    }

    /// Of standard output, or else of standard error.
    pub fn last_line(&self) -> String {
        let Some((spools, masker)) = self.0.get() else { return String::new() };
        spools.iter().find_map(|spool| last_line(&spool.recent_lines(), masker)).unwrap_or_default()
    }
}

/// The start of the last line that is not blank, as plain text. It is cut last, as half a secret is not recognised.
fn last_line(output: &str, masker: &Masker) -> Option<String> {
    let plain = console::strip_ansi_codes(output).replace('\r', "\n");
    let plain = plain.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
    let masked = masker.mask(&plain);
    let line = masked.lines().rev().map(str::trim).find(|line| !line.is_empty())?;
    Some(cut(line, LONGEST_LINE).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use glassbox_model::Secrets;

    #[test]
    fn the_last_line_is_plain_text() {
        let output = "first\n10%\r\x1b[2K\x1b[32m20%\x1b[0m done\x07\r\n\x1b[1A\n";
        assert_eq!(last_line(output, &Masker::default()).as_deref(), Some("20% done"));
    }

    #[test]
    fn a_secret_that_crosses_the_cut_is_masked() {
        let (mut secrets, start) = (Secrets::default(), ".".repeat(LONGEST_LINE - 15));
        secrets.add("correct horse battery staple");
        let line = last_line(&format!("{start} correct horse battery staple\n"), &secrets.masker());
        assert_eq!(line, Some(format!("{start} [redacted]")));
    }
}
