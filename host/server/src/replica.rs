//! What a server does as one of a fleet.

use crate::api::Failure;
use crate::app::App;
use crate::{Error, log, routes};
use glassbox_config::Secret;
use glassbox_runs::Runs;
use glassbox_store::patiently;
use std::time::Duration;

const UPKEEP: Duration = Duration::from_secs(1);
/// For a trivial statement. Other statements may take minutes, and a frozen server refuses none.
const TIME_TO_ANSWER: Duration = Duration::from_secs(4);

/// Waits for the database, and gives a new fleet this base directory's settings. It blocks.
///
/// Answers the fleet's salt, and the token that its consoles print.
pub fn join(runs: &Runs) -> Result<(Secret, Secret), Error> {
    let open = || runs.store().open();
    if let Err(error) = open() {
        if !error.is_passing() {
            return Err(error.into());
        }
        log(&format!("warning: waiting for the database: {error}"));
    }
    let store = patiently(open)?;
    match store.check() {
        // All but runs' files can be served meanwhile.
        Err(error) if error.is_passing() => log(&format!("warning: {error}")),
        checked => checked?,
    }
    for path in runs.home().seed()? {
        log(&format!(
            "note: {} is not used, as the fleet has other settings; change those in the workbench",
            path.display()
        ));
    }
    let or_new = |known: Option<String>| Ok::<_, Error>(known.unwrap_or_else(|| Secret::random().expose().to_owned()));
    let shared = |name| store.change_setting(name, or_new).map(|text| Secret::new(&text));
    Ok((shared("salt")?, shared("console-token")?))
}

pub async fn in_time<T>(statement: impl Future<Output = T>) -> Result<T, Failure> {
    let late = |_| Failure::unavailable("the database does not answer; try again in a moment".to_owned());
    tokio::time::timeout(TIME_TO_ANSWER, statement).await.map_err(late)
}

/// Follows the fleet's settings and syncs, and takes over from replicas that have died. What fails is tried again.
pub async fn keep_up(app: App) {
    loop {
        if app.blocking(|app| Ok(app.home.refresh()?)).await.is_ok() {
            let _ = routes::sync::fleet::follow(&app).await;
            let _ = app.agent.recover_if_due().await;
            let _ = app.webhooks.resume().await;
        }
        tokio::time::sleep(UPKEEP).await;
    }
}
