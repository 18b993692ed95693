//! A place in a container's log, so that the log can be opened again and no line is lost or taken twice.
//!
//! The kubelet offers no offsets. Its stamps may repeat, and step back a little between stdout and stderr.

use glassbox_model::Timestamp;

#[derive(Clone, Copy, Default)]
pub struct Cursor {
    latest: Timestamp,
    /// The stamp of the last line taken, and how many lines in a row had it.
    last: (Timestamp, usize),
    /// How many of those must still pass before the lines of this reading are new.
    to_pass: usize,
}

impl Cursor {
    /// For a log whose end could not be read.
    pub fn at(time: Timestamp) -> Cursor {
        Cursor { latest: time, last: (time, 1), to_pass: 0 }
    }

    /// Begins a reading, and gives the time from which to ask for it.
    pub fn reopen(&mut self) -> Option<Timestamp> {
        self.to_pass = self.last.1;
        (self.to_pass > 0).then_some(self.last.0)
    }

    /// Whether the next line of this reading is new.
    pub fn takes(&mut self, stamp: Timestamp) -> bool {
        if self.to_pass > 0 && stamp <= self.latest {
            self.to_pass -= usize::from(stamp == self.last.0);
            return false;
        }
        let count = if stamp == self.last.0 { self.last.1 + 1 } else { 1 };
        *self = Cursor { latest: self.latest.max(stamp), last: (stamp, count), to_pass: 0 };
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cursor: &mut Cursor, log: &[Timestamp]) -> Vec<Timestamp> {
        cursor.reopen();
        log.iter().copied().filter(|stamp| cursor.takes(*stamp)).collect()
    }

    #[test]
    fn wherever_a_reading_breaks_off_the_next_one_adds_the_rest() {
        let log = [1, 2, 2, 2, 5, 4, 6, 6, 9];
        for cut in 0..=log.len() {
            let mut cursor = Cursor::default();
            assert_eq!([read(&mut cursor, &log[..cut]), read(&mut cursor, &log)].concat(), log, "{cut}");
        }
    }

    #[test]
    fn an_earlier_container_adds_nothing_and_a_later_one_all() {
        let mut cursor = Cursor::default();
        read(&mut cursor, &[5, 6]);
        assert_eq!((read(&mut cursor, &[1, 2]), read(&mut cursor, &[8, 7])), (vec![], vec![8, 7]));
    }
}
