use crate::{Invalid, Level};
use serde::{Deserialize, Serialize};

/// Which log records a reply shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Levels {
    /// Also the records that have no level.
    Full,
    Only(Vec<Level>),
}

impl Default for Levels {
    fn default() -> Levels {
        Levels::Only(vec![Level::WARN, Level::ERROR])
    }
}

impl Levels {
    /// Reads `full`, or names between commas.
    pub fn parse(list: &str) -> Result<Levels, Invalid> {
        if list.trim().eq_ignore_ascii_case("full") {
            return Ok(Levels::Full);
        }
        Levels::from_names(list.split(','))
    }

    pub fn from_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Levels, Invalid> {
        let level = |name: &str| {
            Level::from_name(name).ok_or_else(|| {
                Invalid(format!("unknown log level {name:?}; use TRACE, DEBUG, INFO, WARN, ERROR or FATAL"))
            })
        };
        names.into_iter().filter(|name| !name.trim().is_empty()).map(level).collect::<Result<_, _>>().map(Levels::Only)
    }

    /// Whoever asks for ERROR also gets FATAL.
    pub fn keeps(&self, level: Level) -> bool {
        let Levels::Only(wanted) = self else { return true };
        wanted.iter().any(|&wanted| wanted.name() == level.name() || (wanted == Level::ERROR && level >= Level::FATAL))
    }
}
