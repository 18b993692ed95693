//! Settings that only an environment variable gives.

use std::time::Duration;

/// None unless the variable holds a whole number of milliseconds above zero.
pub fn duration_from_env(name: &str) -> Option<Duration> {
    std::env::var(name).ok()?.trim().parse().ok().filter(|&ms| ms > 0).map(Duration::from_millis)
}
