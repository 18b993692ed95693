//! A repository's permissions in words, for a prompt.

use crate::Workspace;

impl Workspace {
    pub fn describe(&self) -> String {
        let files = if let Some(job) = &self.repo.job {
            let edits =
                if self.is_writable() { "Only edits change the repository" } else { "The repository is read-only" };
            &format!(
                "{edits}: each command runs on a throwaway copy, in a new pod of the image {}, which takes seconds to start.",
                job.image
            )
        } else if self.is_writable() {
            "The repository is read-write: edits and commands change its working copy. Its .git folder is read-only."
        } else {
            "The repository is read-only: shell commands cannot write to it. A test runs in a throwaway copy, where it \
             may write."
        };
        let lifetime = "Each command has its own /tmp and localhost, and all that it starts ends with it, so start a \
                        server in the same line as the test that needs it.";
        let network = match self.known_hosts().join(", ") {
            hosts if hosts.is_empty() => "There is no network.".to_owned(),
            hosts => format!("The network reaches only: {hosts}."),
        };
        let containers = match self.repo.permissions.containers.join(", ") {
            names if names.is_empty() => String::new(),
            names => format!(" A test may follow the logs of these containers: {names}."),
        };
        let pods = match self.repo.permissions.pods.join(" and ") {
            selectors if selectors.is_empty() => String::new(),
            selectors => format!(" A test may follow the logs of these pods: {selectors}."),
        };
        format!("{files} {lifetime} {network}{containers}{pods} {}", self.policy.describe())
    }
}
