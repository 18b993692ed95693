use crate::bindings::plugin::exports::glassbox::plugin::plugin::Guest;
pub use crate::bindings::plugin::exports::glassbox::plugin::plugin::Manifest;
use crate::{AttrsExt, Result, host, level};

/// What every plugin implements.
pub trait Plugin {
    fn describe() -> Manifest;

    /// Called once per instance, before any work, with a JSON object that passed the schema.
    fn configure(_config_json: &str) -> Result<()> {
        Ok(())
    }
}

impl<T: Plugin> Guest for T {
    fn describe() -> Manifest {
        report_panics();
        <T as Plugin>::describe()
    }

    fn configure(config_json: String) -> Result<()> {
        report_panics();
        <T as Plugin>::configure(&config_json)
    }
}

/// A panic is a bare trap to the host, which quotes the last fatal message that was logged.
fn report_panics() {
    std::panic::set_hook(Box::new(|panic| host::log(level::FATAL, &panic.to_string())));
}

/// A [`Manifest`] with the name, version and description of the calling crate.
#[macro_export]
macro_rules! manifest {
    () => {
        $crate::Manifest {
            name: env!("CARGO_PKG_NAME").to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            description: env!("CARGO_PKG_DESCRIPTION").to_owned(),
            wants: Vec::new(),
            config_schema: String::new(),
            attrs: Vec::new(),
        }
    };
}

impl Manifest {
    /// Asks for grants: "run-files", "project-files", "launch", "http", "kb".
    #[must_use]
    pub fn wants(mut self, grants: &[&str]) -> Manifest {
        self.wants.extend(grants.iter().map(|&grant| grant.to_owned()));
        self
    }

    #[must_use]
    pub fn attr(mut self, key: &str, value: impl ToString) -> Manifest {
        self.attrs.add(key, value);
        self
    }
}
