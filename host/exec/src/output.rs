//! Keeps the start and the end of what a command prints.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

/// Of each end.
const KEPT_BYTES: usize = 128 << 10;

#[derive(Clone, Default)]
pub struct Output(Arc<Mutex<Ends>>);

#[derive(Default)]
struct Ends {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let ends = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT_BYTES - ends.head.len()));
        ends.head.extend(head);
        ends.tail.extend(tail);
        let excess = ends.tail.len().saturating_sub(KEPT_BYTES);
        ends.tail.drain(..excess);
        ends.dropped += excess;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Output {
    pub fn into_text(self) -> String {
        let Ends { mut head, tail, dropped } =
            std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let mut tail = Vec::from(tail);
        if dropped > 0 {
            // Half a secret would not be masked, so the cuts fall between words.
            let kept = head.iter().rposition(u8::is_ascii_whitespace).unwrap_or(head.len());
            let skipped = tail.iter().position(u8::is_ascii_whitespace).map_or(0, |at| at + 1);
            let left_out = dropped + head.len() - kept + skipped;
            head.truncate(kept);
            head.extend(format!("\n[{left_out} bytes left out]\n").bytes());
            tail.drain(..skipped);
        }
        head.append(&mut tail);
        String::from_utf8_lossy(&head).into_owned()
    }
}
