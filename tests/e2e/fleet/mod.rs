//! Replicas on PostgreSQL and an object store, all real.

mod chaos;
mod connecting;
mod migrating;
mod replicas;
mod servers;
mod store;

use crate::support::{Project, Service, merged};
use serde_json::{Value, json};
use servers::{Garage, Postgres};

const TOKEN: &str = "3d9a71c4e0b2f658-of-the-fleet";

struct Fleet {
    postgres: Postgres,
    /// Without it, the objects are in a folder.
    garage: Option<Garage>,
    /// Its folder is the repository "shop".
    shared: Project,
}

impl Fleet {
    fn start() -> Fleet {
        Fleet { postgres: Postgres::start(), garage: None, shared: Project::new() }
    }

    fn with_s3() -> Fleet {
        Fleet { garage: Some(Garage::start()), ..Fleet::start() }
    }

    fn join(&self, project: Project) -> Project {
        let project = project.with_env("GLASSBOX_DATABASE_URL", &self.postgres.url());
        match &self.garage {
            Some(garage) => {
                garage.variables().iter().fold(project, |project, (name, value)| project.with_env(name, value))
            }
            None => project.with_env("GLASSBOX_OBJECT_STORE", &format!("file://{}", self.shared.tmp_dir().display())),
        }
    }

    /// Machines with empty base directories, but for the first one's config. `more` replaces fields of that.
    fn machines<const N: usize>(&self, more: Value) -> [Project; N] {
        let machines = [(); N].map(|()| self.join(Project::new()).with_env("OPENAI_API_KEY", crate::model_server::KEY));
        let repo = json!({"name": "shop", "workdir": self.shared.dir()});
        machines[0].configure(&merged(json!({"repos": [repo], "server": {"authToken": TOKEN}}), more).to_string());
        machines
    }
}

fn replica(machine: &Project) -> Service {
    let mut service = Service::start(machine);
    service.token = TOKEN.to_owned();
    service
}
