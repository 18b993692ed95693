//! Reads what a failed Go test logged, and the goroutines of a panic.

use glassbox_sdk::{Location, Test};
use runner::source;

const MAX_FRAMES: usize = 12;
const MACHINERY: [&str; 5] = ["/src/runtime/", "/src/testing/", "/src/time/", "/src/reflect/", "_testmain.go"];

/// Go prints a file's bare name, which lies in `folder`, that of its package. It does not tell
/// `t.Log` from `t.Error`: the last entry is taken for the failure.
pub fn describe_log(test: &mut Test, log: &str, folder: &str) {
    let place =
        |line: &str| source::location(line.split_once(": ").map_or(line.trim_end_matches(':'), |(place, _)| place));
    let lines: Vec<_> = log.lines().map(str::trim).collect();
    test.location = lines
        .iter()
        .rev()
        .filter_map(|line| place(line))
        .find(|place| place.file.ends_with(".go") && !place.file.contains(char::is_whitespace));
    if let Some(place) = test.location.as_mut().filter(|place| !place.file.contains('/') && !folder.is_empty()) {
        place.file = format!("{folder}/{}", place.file);
    }
    test.message = lines.join("\n").trim().to_owned();
}

pub struct Panic {
    pub message: String,
    pub stack: String,
    pub location: Option<Location>,
}

impl Panic {
    pub fn read(text: &str) -> Panic {
        let (message, goroutines) = text.split_once("\ngoroutine ").unwrap_or((text, ""));
        let lines: Vec<_> = goroutines.lines().collect();
        let frames = lines.windows(2).filter_map(|pair| {
            let place = pair[1].strip_prefix('\t')?.split(" +0x").next()?;
            let function = pair[0].rsplit_once('(').map_or(pair[0], |(name, _)| name);
            Some((function.rsplit('/').next()?, place)).filter(|_| !MACHINERY.iter().any(|part| place.contains(part)))
        });
        let frames: Vec<_> = frames.take(MAX_FRAMES).collect();
        // The project's files have been made relative.
        let own = frames.iter().find(|(_, place)| !place.starts_with('/')).or(frames.first());
        let message = message.lines().filter(|line| !line.starts_with("\tpanic: ") && !line.starts_with("[signal "));
        Panic {
            message: message
                .map(|line| line.split(" [recovered").next().unwrap_or(line))
                .collect::<Vec<_>>()
                .join("\n")
                .trim()
                .to_owned(),
            stack: frames.iter().map(|(name, place)| format!("    at {name} ({place})")).collect::<Vec<_>>().join("\n"),
            location: own.and_then(|(_, place)| source::location(place)),
        }
    }

    /// The tests that were running when `go test -timeout` struck.
    pub fn timed_out(&self) -> impl Iterator<Item = &str> {
        let names = self.message.split_once("running tests:").map_or("", |(_, names)| names);
        names.lines().filter_map(|line| line.split_whitespace().next())
    }
}
