//! Relates the engine's clock to the host's. In a virtual machine or on another computer, they differ.

use crate::Error;
use crate::error::ApiResult;
use glassbox_model::{SECOND, Timestamp, now};

const FRESH_FOR: u64 = 30 * SECOND;

/// The host's clock is ahead of the engine's by something from `least` to `most` nanoseconds.
#[derive(Clone, Copy)]
pub struct Clock {
    least: i64,
    most: i64,
    measured: Timestamp,
}

impl Clock {
    pub(super) async fn measure(api: &bollard::Docker) -> Result<Clock, Error> {
        let asked = now();
        let info = api.info().await.doing("tell its time")?;
        Ok(Clock::between(asked, info.system_time.as_deref().and_then(parse_time).unwrap_or(asked), now()))
    }

    fn between(asked: Timestamp, engine_time: Timestamp, answered: Timestamp) -> Clock {
        Clock { least: ahead(asked, engine_time), most: ahead(answered, engine_time), measured: answered }
    }

    pub(super) fn is_recent(&self) -> bool {
        now().abs_diff(self.measured) < FRESH_FOR
    }

    /// The earliest and the latest that the engine's clock can show now.
    pub fn engine_now(&self) -> (Timestamp, Timestamp) {
        (now().saturating_add_signed(-self.most), now().saturating_add_signed(-self.least))
    }

    /// The earliest that the engine's clock can have shown at a time of the host's.
    pub fn engine_time(&self, time: Timestamp) -> Timestamp {
        time.saturating_add_signed(-self.most)
    }

    /// The host's time for a stamp that had arrived by `received`. Each one that arrives promptly narrows the estimate.
    pub fn host_time(&mut self, stamp: Timestamp, received: Timestamp) -> Timestamp {
        self.most = self.most.min(ahead(received, stamp));
        let may_be_one_clock = self.least <= 0 && 0 <= self.most;
        stamp.saturating_add_signed(if may_be_one_clock { 0 } else { self.most })
    }
}

fn ahead(host: Timestamp, engine: Timestamp) -> i64 {
    host.wrapping_sub(engine).cast_signed()
}

/// `None` also for the year 1, which is how the engine says "never".
pub fn parse_time(rfc_3339: &str) -> Option<Timestamp> {
    rfc_3339.parse::<jiff::Timestamp>().ok()?.as_nanosecond().try_into().ok()
}

/// As the engine takes a time in a query.
pub fn unix_time(time: Timestamp) -> String {
    format!("{}.{:09}", time / SECOND, time % SECOND)
}

#[cfg(test)]
mod tests {
    use super::Clock;

    #[test]
    fn stamps_of_the_same_clock_are_kept() {
        assert_eq!(Clock::between(1000, 1010, 1040).host_time(2000, 2500), 2000);
    }

    #[test]
    fn stamps_of_another_clock_are_shifted_by_the_quickest_arrival() {
        for engine_zero in [0, 90_000] {
            let mut clock = Clock::between(51_000, engine_zero + 1010, 51_040);
            assert_eq!(clock.host_time(engine_zero + 2000, 52_001), 52_001);
            assert_eq!(clock.host_time(engine_zero + 3000, 59_000), 53_001);
        }
    }
}
