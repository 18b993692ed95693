//! What a trial asks of adapters, and what they saw; `wit/examiner.wit` explains the fields.

use crate::{Attrs, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Start {
    pub id: String,
    pub arguments: Vec<String>,
    pub folder: String,
    pub variables: Vec<(String, String)>,
    pub attrs: Attrs,
}

#[derive(Clone, Debug, Default)]
pub struct TestName {
    pub file: String,
    pub name: String,
    pub project: String,
    pub is_subject: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub file: String,
    pub name: String,
    pub first_line: u32,
    pub last_line: u32,
    pub handle: String,
}

#[derive(Clone, Debug)]
pub struct Watch {
    pub function: Function,
    pub line: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Probe {
    pub file: String,
    pub line: u32,
    pub expressions: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Task {
    pub tests: Vec<TestName>,
    pub watches: Vec<Watch>,
    pub probe: Option<Probe>,
    pub attrs: Attrs,
}

#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub function: usize,
    pub line: u32,
    pub branch: u32,
}

#[derive(Clone, Debug)]
pub struct Coverage {
    pub attempt: String,
    pub sites: Vec<Site>,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub attempt: String,
    pub function: usize,
    pub values: Values,
    pub lines: Vec<u32>,
}

/// Those of one call. A stored format: fields are only added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Values {
    pub arguments: Vec<(String, String)>,
    pub returned: Option<String>,
    pub raised: Option<String>,
    pub locals: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct Hit {
    pub time: Timestamp,
    pub values: Vec<String>,
}

/// Each index of a function is valid.
#[derive(Debug, Default)]
pub struct Observations {
    pub functions: Vec<Function>,
    pub coverage: Vec<Coverage>,
    pub calls: Vec<Call>,
    pub hits: Vec<Hit>,
    pub attrs: Attrs,
}

impl Observations {
    pub fn append(&mut self, mut other: Observations) {
        let sites = other.coverage.iter_mut().flat_map(|coverage| &mut coverage.sites).map(|site| &mut site.function);
        let indices = sites.chain(other.calls.iter_mut().map(|call| &mut call.function));
        indices.for_each(|index| *index += self.functions.len());
        self.functions.append(&mut other.functions);
        self.coverage.append(&mut other.coverage);
        self.calls.append(&mut other.calls);
        self.hits.append(&mut other.hits);
        self.attrs.0.append(&mut other.attrs.0);
    }
}
