//! What the engine says about one container.

use super::parse_time;
use glassbox_model::Timestamp;
use serde::Deserialize;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Container {
    pub id: String,
    pub name: String,
    pub state: State,
    #[serde(default)]
    pub mounts: Vec<Mount>,
    /// The whole answer.
    #[serde(skip)]
    pub json: serde_json::Value,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct State {
    /// Also while it is paused, or waits to be restarted.
    pub running: bool,
    pub paused: bool,
    pub restarting: bool,
    #[serde(rename = "OOMKilled")]
    pub out_of_memory: bool,
    pub exit_code: i64,
    pub error: String,
    /// Of its first process, as the engine sees it.
    pub pid: u32,
    started_at: String,
    finished_at: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
pub struct Mount {
    #[serde(rename = "Type")]
    pub kind: String,
    /// Of a volume.
    pub name: String,
    pub source: String,
    pub destination: String,
    #[serde(rename = "RW")]
    pub is_writable: bool,
}

impl Container {
    pub fn from_json(answer: &[u8]) -> serde_json::Result<Container> {
        let json: serde_json::Value = serde_json::from_slice(answer)?;
        let container = Container::deserialize(&json)?;
        Ok(Container { name: container.name.trim_start_matches('/').to_owned(), json, ..container })
    }

    pub fn has_terminal(&self) -> bool {
        self.json["Config"]["Tty"] == true
    }

    /// Whether it was made with `--rm`.
    pub fn removes_itself(&self) -> bool {
        self.json["HostConfig"]["AutoRemove"] == true
    }

    /// By the engine's clock; `None` if it never ran.
    pub fn started(&self) -> Option<Timestamp> {
        parse_time(&self.state.started_at)
    }

    /// When it last exited, by the engine's clock.
    pub fn finished(&self) -> Option<Timestamp> {
        parse_time(&self.state.finished_at)
    }
}
