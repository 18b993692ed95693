use crate::output;
use anyhow::ensure;
use glassbox_authoring::{Finding, Project, Verdict};

/// Run the plugin in this folder on its fixtures, and check that it behaves as its kind must
#[derive(clap::Args)]
pub struct Args {
    /// Write the outputs as the new expectations
    #[arg(long)]
    update: bool,
}

pub fn execute(Args { update }: &Args) -> anyhow::Result<()> {
    let project = Project::find(&std::env::current_dir()?)?;
    if project.is_stale() {
        output::warn("the source has changed since the last build; run: glassbox plugin build");
    }
    let findings = project.test(&glassbox::wiring::catalog(), *update)?;
    for Finding { subject, verdict } in &findings {
        output::print(&output::plain(&match verdict {
            Verdict::Passed => format!("ok      {subject}"),
            Verdict::Updated => format!("updated {subject}"),
            Verdict::Warning(remedy) => format!("warning {subject}; {remedy}"),
            Verdict::Failed(why) => format!("FAILED  {subject}\n        {}", why.replace('\n', "\n        ")),
        }))?;
    }
    let failed = findings.iter().filter(|finding| matches!(finding.verdict, Verdict::Failed(_))).count();
    let checks = findings.iter().filter(|finding| !matches!(finding.verdict, Verdict::Warning(_))).count();
    ensure!(failed == 0, "{failed} of {checks} checks failed");
    Ok(output::print(&format!("all {checks} checks passed"))?)
}
