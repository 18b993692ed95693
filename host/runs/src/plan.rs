//! Turns a request into a run that is ready to start.

use crate::context::{Context, folder};
use crate::plugin_reports::without_secrets;
use crate::project::Project;
use crate::{Budget, Error, Result, RunRequest, SecondPass};
use glassbox_capture::{Capture, Command, Confinement};
use glassbox_model::{Run, Unlisted};
use glassbox_sealed::Details;
use std::path::PathBuf;
use std::sync::Arc;

pub struct Plan {
    pub capture: Capture,
    pub command: Command,
    pub second_pass: SecondPass,
}

impl Context {
    /// Checks a request, and completes it from its project and the settings. A digest's command only names its inputs.
    pub fn plan(&self, confinement: Option<Arc<Confinement>>, request: RunRequest, is_digest: bool) -> Result<Plan> {
        check(&request)?;
        let cwd = folder(request.cwd.as_deref())?;
        let project = Project::within(&cwd, confinement.as_deref().map(Confinement::fence).as_ref())?;
        let plugins = project.plugins(&self.catalog, &self.choice)?;
        let request = project.complete(request);

        let random = || uuid::Uuid::new_v4().to_string();
        let run = Run {
            id: random(),
            command: request.command.clone(),
            is_digest,
            cwd: cwd.to_string_lossy().into_owned(),
            sandbox_id: request.sandbox_id.filter(|id| !id.is_empty()),
            trace_id: request.is_traced.then(|| format!("req_{}", &random()[..8])),
            started: glassbox_model::now(),
            unlisted: Unlisted::EVERYTHING,
            ..Run::default()
        };
        let given = |folder: &&PathBuf| !folder.as_os_str().is_empty();
        let source_maps = request.source_maps.as_ref().filter(given).or(self.settings.source_maps.as_ref());
        let details = Details {
            source_maps: source_maps.map(|folder| cwd.join(folder)),
            repo: confinement.as_ref().map_or_else(|| self.repo_at(&cwd), |confinement| confinement.repo.clone()),
            base_dir: Some(self.home.base_dir().to_owned()),
            options: request.summary.or(self.settings.summary_options()),
            plugin_choice: plugins.wishes().iter().map(|wish| without_secrets(self, wish, &plugins)).collect(),
            ..Details::default()
        };
        let capture = Capture::new(run, details, plugins, confinement, &request.env, self.own_secrets())
            .beside(self.cluster.clone());
        let RunRequest {
            command: line,
            env,
            inherits_stdin,
            shows_output,
            containers,
            pods,
            log_files,
            timeout,
            mut second_pass,
            ..
        } = request;
        // Its savepoint is restored after one run, and its trace id names that one.
        if request.is_traced || request.restore.is_some() {
            second_pass.is_wanted = Some(false);
        }
        let limits = self.settings.limits(timeout);
        let command =
            Command { line, env, inherits_stdin, shows_output, containers, pods, log_files, limits, trial: None };
        Ok(Plan { capture, command, second_pass })
    }
}

fn check(request: &RunRequest) -> Result<()> {
    let is_bad_variable =
        |(name, value): &&(String, String)| name.is_empty() || name.contains(['=', '\0']) || value.contains('\0');
    let problem = if request.command.trim().is_empty() {
        "the command is empty; give the line that runs the test, such as `npm test`".to_owned()
    } else if request.command.contains('\0') {
        "the command holds a NUL character, which no shell can run; remove it".to_owned()
    } else if let Some((name, _)) = request.env.iter().find(is_bad_variable) {
        format!("the variable {name:?} cannot be set; a name may hold no `=`, and neither it nor its value a NUL")
    } else {
        return Ok(());
    };
    Err(Error::Invalid(Budget::SUMMARY.fit_text(&problem)))
}
