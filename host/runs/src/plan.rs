//! Turns a request into a run that is ready to start.

use crate::capture;
use crate::confinement::{Confinement, reach_of};
use crate::evidence::{Details, Evidence};
use crate::project::Project;
use crate::shared::{Shared, folder};
use crate::{Budget, Error, Result, RunRequest};
use glassbox_model::{Run, Unlisted};
use glassbox_plugins::Plugins;
use std::path::{Path, PathBuf};

impl Shared {
    /// Checks a request and completes it from its project; with the run's plugins and empty evidence.
    pub fn plan(
        &self,
        confinement: Option<&Confinement>,
        request: RunRequest,
    ) -> Result<(RunRequest, Plugins, Evidence)> {
        check(&request)?;
        let cwd = folder(request.cwd.as_deref())?;
        let project = Project::within(&cwd, confinement.map(Confinement::fence).as_ref())?;
        let plugins = project.plugins(&self.catalog, &self.choice)?;
        let request = project.complete(request);
        let evidence = self.evidence_for(&request, &cwd, confinement);
        Ok((request, plugins, evidence))
    }

    fn evidence_for(&self, request: &RunRequest, cwd: &Path, confinement: Option<&Confinement>) -> Evidence {
        let random = || uuid::Uuid::new_v4().to_string();
        let run = Run {
            id: random(),
            command: capture::secrets_for(request, cwd, confinement).masker().mask(&request.command).into_owned(),
            cwd: cwd.to_string_lossy().into_owned(),
            sandbox_id: request.sandbox_id.clone().filter(|id| !id.is_empty()),
            trace_id: request.is_traced.then(|| format!("req_{}", &random()[..8])),
            started: glassbox_model::now(),
            unlisted: Unlisted::EVERYTHING,
            ..Run::default()
        };
        let given = |folder: &&PathBuf| !folder.as_os_str().is_empty();
        let source_maps = request.source_maps.as_ref().filter(given).or(self.settings.source_maps.as_ref());
        let details = Details {
            source_maps: source_maps.map(|folder| cwd.join(folder)),
            repo: confinement.map_or_else(|| self.repo_at(cwd), |confinement| confinement.repo.clone()),
            base_dir: Some(self.home.base_dir().to_owned()),
            fence: confinement.map(Confinement::fence),
            options: request.summary.clone().or_defaults(&self.settings),
            ..Details::default()
        };
        Evidence { run, reach: reach_of(details.fence.as_ref()), details, ..Evidence::default() }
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
