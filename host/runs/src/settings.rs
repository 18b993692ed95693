use crate::{Levels, SummaryOptions};
use glassbox_capture::Limits;
use glassbox_model::Level;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The defaults of a process. A request may override most of them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    pub base_dir: PathBuf,
    /// On wall time. None means no limit.
    pub timeout: Option<Duration>,
    /// On the time with neither output nor test progress. It holds only while `timeout` is the default.
    pub idle_timeout: Option<Duration>,
    /// How long an MCP call waits before it answers `RUNNING`; None waits to the end.
    pub wait: Option<Duration>,
    pub body_chars: usize,
    /// None leaves it to the store.
    pub runs_kept: Option<usize>,
    /// None when the user has not chosen, which allows leads below the default levels.
    pub levels: Option<Levels>,
    pub source_maps: Option<PathBuf>,
    pub savepoint_container: Option<String>,
    /// The knowledge base's name for the repository; else each run's folder decides.
    pub repo: Option<String>,
}

impl Settings {
    const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3_600);

    /// Reads the `GLASSBOX_*` variables. As the contract has it, a value that cannot be used means the default.
    pub fn from_env() -> Settings {
        Settings::read(|name| std::env::var(name).ok())
    }

    /// For what a request and its project leave open.
    pub(crate) fn summary_options(&self) -> SummaryOptions {
        SummaryOptions { budget: None, body_chars: Some(self.body_chars as i64), levels: self.levels.clone() }
    }

    /// `timeout` is a request's. A limit that the user set is the only one.
    pub(crate) fn limits(&self, timeout: Option<Duration>) -> Limits {
        let is_default = timeout.is_none() && self.timeout == Some(Settings::DEFAULT_TIMEOUT);
        Limits {
            wall: timeout.or(self.timeout).filter(|limit| !limit.is_zero()),
            silence: self.idle_timeout.filter(|_| is_default),
        }
    }

    fn read(variable: impl Fn(&str) -> Option<String>) -> Settings {
        let text = |name| variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty());
        let number = |name| text(name)?.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0);
        let count = |name, default| number(name).filter(|&n| n > 0.0).map_or(default, |n| n.ceil() as usize);
        let limit = |milliseconds: f64| (milliseconds > 0.0).then(|| Duration::from_millis(milliseconds.ceil() as u64));
        let timeout = number("GLASSBOX_EXECUTE_TIMEOUT_MS");
        let timeout_is_empty = variable("GLASSBOX_EXECUTE_TIMEOUT_MS").is_some_and(|value| value.trim().is_empty());
        Settings {
            base_dir: text("GLASSBOX_BASE_DIR")
                .or(text("DEBUG_AGENT_BASE_DIR"))
                .map_or_else(default_base_dir, PathBuf::from),
            timeout: timeout.map_or(Some(Settings::DEFAULT_TIMEOUT), limit).filter(|_| !timeout_is_empty),
            idle_timeout: limit(number("GLASSBOX_IDLE_TIMEOUT_MS").unwrap_or(120_000.0)).filter(|_| timeout.is_none()),
            wait: limit(number("GLASSBOX_WAIT_MS").unwrap_or(55_000.0)),
            body_chars: count("GLASSBOX_TRUNCATE_BODY_CHARS", 500),
            runs_kept: Some(count("GLASSBOX_RUN_STORE_MAX_ENTRIES", 0)).filter(|&runs| runs > 0),
            levels: variable("GLASSBOX_BACKEND_LOG_LEVELS").map(|list| lenient_levels(&list)),
            source_maps: text("GLASSBOX_SOURCE_MAP_BASE_PATH").map(PathBuf::from),
            savepoint_container: text("GLASSBOX_SAVEPOINT_CONTAINER"),
            repo: text("GLASSBOX_REPO"),
        }
    }
}

/// A misspelt name in a variable must not stop the server from starting.
fn lenient_levels(list: &str) -> Levels {
    Levels::parse(list).unwrap_or_else(|error| {
        eprintln!("glassbox: GLASSBOX_BACKEND_LOG_LEVELS: {error}");
        Levels::Only(list.split(',').filter_map(Level::from_name).collect())
    })
}

fn default_base_dir() -> PathBuf {
    // Many projects have a config.json; ours is known by its fields.
    let config = std::fs::read_to_string(Path::new("config.json")).unwrap_or_default();
    let (has, holds) = (|field: &str| config.contains(&format!("\"{field}\"")), |name: &str| Path::new(name).exists());
    let is_ours = ["version", "repos", "model", "provider"].into_iter().all(has);
    let seems_ours = holds("debug-agent.sqlite")
        || (has("repos") && ["provider", "authToken", "knowledge", "workdir", "permissions"].into_iter().any(has))
        || (std::env::var_os("DEBUG_AGENT_CONFIG").is_some() && (holds("auth.json") || holds("repos")));
    // On a guess alone, what is stored in the usual place must not drop out of sight.
    PathBuf::from(if is_ours || (seems_ours && !holds(".glassbox")) { "." } else { ".glassbox" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Settings {
        Settings::read(|asked| (asked == name).then(|| value.to_owned()))
    }

    #[test]
    fn the_timeout_follows_the_contract() {
        let timeout = |value| with("GLASSBOX_EXECUTE_TIMEOUT_MS", value).timeout.map(|limit| limit.as_millis());
        assert_eq!(
            ["250", "-1", "soon", "0", ""].map(timeout),
            [Some(250), Some(3_600_000), Some(3_600_000), None, None]
        );
    }

    #[test]
    fn only_the_default_limit_comes_with_one_on_silence() {
        let (seconds, mut settings) = (|count| Some(Duration::from_secs(count)), Settings::read(|_| None));
        assert_eq!(settings.limits(None), Limits { wall: seconds(3_600), silence: seconds(120) });
        assert_eq!(settings.limits(seconds(3_600)), Limits { wall: seconds(3_600), silence: None });
        assert_eq!(settings.limits(seconds(0)), Limits { wall: None, silence: None });
        settings.timeout = seconds(300);
        assert_eq!(settings.limits(None), Limits { wall: seconds(300), silence: None });
    }

    #[test]
    fn counts_that_cannot_be_used_mean_the_default() {
        let body_chars = |value| with("GLASSBOX_TRUNCATE_BODY_CHARS", value).body_chars;
        assert_eq!([" 20 ", "", "0", "-3", "many", "NaN"].map(body_chars), [20, 500, 500, 500, 500, 500]);
    }

    #[test]
    fn an_empty_list_of_levels_keeps_nothing() {
        let levels = with("GLASSBOX_BACKEND_LOG_LEVELS", "").levels.unwrap();
        assert!(!levels.keeps(Level::FATAL));
    }
}
