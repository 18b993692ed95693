//! The `test-adapter` world.

pub use crate::bindings::adapter::exports::glassbox::plugin::adapter::{
    Command, EditMode, EnvEdit, Guest as TestAdapter, Launch, Run, ScratchFile,
};

impl Run {
    /// Where the test process finds a path of the `run` root.
    pub fn scratch_path(&self, path: &str) -> String {
        format!("{}/{path}", self.scratch_dir)
    }
}

#[allow(clippy::derivable_impls, reason = "the type is generated")]
impl Default for Launch {
    fn default() -> Launch {
        Launch { env: Vec::new(), files: Vec::new(), collect: Vec::new(), attrs: Vec::new() }
    }
}

impl Launch {
    #[must_use]
    pub fn file(mut self, path: &str, contents: impl Into<Vec<u8>>) -> Launch {
        self.files.push(ScratchFile { path: path.to_owned(), contents: contents.into(), executable: false });
        self
    }

    #[must_use]
    pub fn executable(mut self, path: &str, contents: impl Into<Vec<u8>>) -> Launch {
        self.files.push(ScratchFile { path: path.to_owned(), contents: contents.into(), executable: true });
        self
    }

    #[must_use]
    pub fn set(self, name: &str, value: &str) -> Launch {
        self.edit(name, value, EditMode::Set, "")
    }

    #[must_use]
    pub fn set_if_unset(self, name: &str, value: &str) -> Launch {
        self.edit(name, value, EditMode::SetIfUnset, "")
    }

    #[must_use]
    pub fn prepend(self, name: &str, value: &str, separator: &str) -> Launch {
        self.edit(name, value, EditMode::Prepend, separator)
    }

    #[must_use]
    pub fn append(self, name: &str, value: &str, separator: &str) -> Launch {
        self.edit(name, value, EditMode::Append, separator)
    }

    fn edit(mut self, name: &str, value: &str, mode: EditMode, separator: &str) -> Launch {
        self.env.push(EnvEdit {
            name: name.to_owned(),
            value: value.to_owned(),
            mode,
            separator: separator.to_owned(),
        });
        self
    }
}
