use glassbox_logs::{Input, ingest};
use glassbox_model::{Arrival, Masker};
use glassbox_plugins::{Bundled, Choice, Options, Plugins};
use glassbox_sealed::InMemory;
use glassbox_sealed::log::{LogInfo, Record, StoredLog, Writer};
use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::LazyLock;

/// Obeys the lines that it is fed: `record OFFSET LENGTH ID-START ID-LENGTH`, `attrs INDEX`, `panic`.
/// Its confidence is the length of the sample, modulo 256.
pub const UNRULY: Bundled =
    Bundled::of_wasm("unruly", include_bytes!("../../../../tests/fixtures/plugins/unruly.wasm"));
pub const TEXT_LOG: Bundled = Bundled::of_wasm("text-log", include_bytes!("../../../../plugins/dist/text-log.wasm"));
pub const JSON_LOG: Bundled = Bundled::of_wasm("json-log", include_bytes!("../../../../plugins/dist/json-log.wasm"));

pub static NO_PARSER: LazyLock<Plugins> = LazyLock::new(|| plugins(&[], &[]));
pub static PARSERS: LazyLock<Plugins> = LazyLock::new(|| plugins(&[TEXT_LOG, JSON_LOG], &[]));

pub fn plugins(bundled: &[Bundled], chosen: &[&str]) -> Plugins {
    let choice = Choice { with: chosen.iter().map(|name| name.to_string()).collect(), ..Choice::default() };
    let cache_dir = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugin-host"));
    Plugins::with_options(bundled.to_vec(), &choice, Options { cache_dir, ..Options::default() }).unwrap()
}

pub const FILE: &str = "log";

pub struct Ingested {
    pub info: LogInfo,
    pub files: InMemory,
}

impl Ingested {
    pub fn of(plugins: &Plugins, content: impl AsRef<[u8]>) -> Ingested {
        Ingested::with_arrivals(plugins, content.as_ref(), Vec::new())
    }

    pub fn with_arrivals(plugins: &Plugins, reader: impl Read + Send, arrivals: Vec<Arrival>) -> Ingested {
        let files = InMemory::default();
        let writer = Writer::create(&files, FILE).unwrap();
        let input = Input { name: "app.log".into(), stream: "file", reader: Box::new(reader), arrivals };
        Ingested { info: ingest(plugins, &Masker::default(), input, writer, |_| {}).unwrap(), files }
    }

    pub fn open(&self) -> StoredLog {
        StoredLog::open(&self.files, FILE).unwrap()
    }

    pub fn map<T>(&self, convert: impl Fn(&Record) -> T) -> Vec<T> {
        let mut converted = Vec::new();
        let visit = |record: &Record| {
            converted.push(convert(record));
            ControlFlow::Continue(())
        };
        self.open().for_each(visit).unwrap();
        assert_eq!(converted.len() as u64, self.info.records);
        converted
    }

    /// Each record as `line:text`.
    pub fn lines(&self) -> Vec<String> {
        self.map(|record| format!("{}:{}", record.line, record.text))
    }

    /// Each record as `line level text`.
    pub fn levels(&self) -> Vec<String> {
        self.map(|record| format!("{} {} {}", record.line, record.level.name().unwrap_or("-"), record.text))
    }
}

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}
