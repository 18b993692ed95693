use serde::{Deserialize, Serialize};

/// A severity on OpenTelemetry's scale, where each name covers four numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Level(pub u8);

impl Level {
    pub const UNKNOWN: Level = Level(0);
    pub const TRACE: Level = Level(1);
    pub const DEBUG: Level = Level(5);
    pub const INFO: Level = Level(9);
    pub const WARN: Level = Level(13);
    pub const ERROR: Level = Level(17);
    pub const FATAL: Level = Level(21);

    pub fn name(self) -> Option<&'static str> {
        match self.0 {
            0 => None,
            1..=4 => Some("TRACE"),
            5..=8 => Some("DEBUG"),
            9..=12 => Some("INFO"),
            13..=16 => Some("WARN"),
            17..=20 => Some("ERROR"),
            _ => Some("FATAL"),
        }
    }

    /// Reads a level as users type it, in any letter case.
    pub fn from_name(name: &str) -> Option<Level> {
        Some(match name.trim().to_ascii_uppercase().as_str() {
            "TRACE" => Level::TRACE,
            "DEBUG" => Level::DEBUG,
            "INFO" | "NOTICE" => Level::INFO,
            "WARN" | "WARNING" => Level::WARN,
            "ERROR" | "ERR" | "SEVERE" => Level::ERROR,
            "FATAL" | "CRITICAL" | "PANIC" => Level::FATAL,
            _ => return None,
        })
    }
}
