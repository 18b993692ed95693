//! The sandbox, Docker, a browser, the plugins, the database and the disk.

use super::{Finding, counted};
use crate::options::PluginFlags;
use glassbox_config::Home;
use glassbox_kb::Listing;
use glassbox_model::Caller;
use glassbox_plugins::{Catalog, Choice, Error, Found};
use glassbox_runs::{Patience, Team};
use indicatif::HumanBytes;
use nix::unistd::{AccessFlags, access};
use std::env;
use std::path::{Path, PathBuf};

const BROWSERS: [&str; 5] = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"];
const MACOS_BROWSERS: [&str; 3] =
    ["/Applications/Google Chrome.app", "/Applications/Chromium.app", "/Applications/Microsoft Edge.app"];
const LITTLE_SPACE: u64 = 1 << 30;
const NO_SPACE: u64 = 16 << 20;

pub async fn check(home: &Home) -> Vec<Finding> {
    let mut findings = vec![sandbox(), docker().await, browser()];
    findings.extend(plugins(&glassbox::wiring::catalog()));
    findings.extend([database(home), disk(home.base_dir())]);
    findings.extend(team(home));
    findings
}

fn sandbox() -> Finding {
    let remedy = "for the agent's shell and tests, run on Linux with Landlock and user namespaces, or give each repository a `job`";
    match glassbox_workspace::confinement() {
        Ok(means) => Finding::ok("sandbox", means),
        Err(why) => Finding::of_error("sandbox", why, remedy).optional(),
    }
}

async fn docker() -> Finding {
    match glassbox_docker::Docker::default().check().await {
        Ok(()) => Finding::ok("docker", "an engine answers"),
        Err(glassbox_docker::Error::Unreachable { host, why, remedy }) => {
            let remedy = format!("for container logs and savepoints, {remedy}");
            Finding::warning("docker", format!("no engine answers at {host}: {why}"), remedy)
        }
        Err(error) => Finding::of_error("docker", error, "start Docker, or set DOCKER_HOST").optional(),
    }
}

/// glassbox starts none; it records the one that a test starts.
fn browser() -> Finding {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = BROWSERS.iter().flat_map(|name| env::split_paths(&path).map(move |folder| folder.join(name)));
    let user = env::home_dir().unwrap_or_default();
    let caches =
        [".cache/ms-playwright", "Library/Caches/ms-playwright", ".cache/puppeteer"].map(|cache| user.join(cache));
    let caches = env::var_os("PLAYWRIGHT_BROWSERS_PATH").map(PathBuf::from).into_iter().chain(caches);
    let downloads = caches.filter_map(|cache| cache.read_dir().ok()).flatten().flatten();
    let downloaded = downloads.filter(|entry| entry.file_name().to_string_lossy().starts_with("chrom"));
    let installed = on_path.chain(MACOS_BROWSERS.map(PathBuf::from));
    match installed.chain(downloaded.map(|entry| entry.path())).find(|path| path.exists()) {
        Some(path) => Finding::ok("browser", path.display()),
        None => Finding::warning(
            "browser",
            "no Chromium is on the PATH, or among Playwright's and Puppeteer's downloads",
            "for browser tests, install chromium, or run `npx playwright install chromium`",
        ),
    }
}

fn plugins(catalog: &Catalog) -> Vec<Finding> {
    // The smallest proves that components load and run here.
    if let Some(smallest) = catalog.bundled().iter().min_by_key(|bundled| bundled.contents.size())
        && let Err(error) = catalog.about(&Found::Bundled(*smallest))
    {
        return vec![Finding::of_error("plugins", error, "check the limits on memory, and GLASSBOX_CACHE_DIR")];
    }
    let installed = catalog.library().names();
    let counts = format!("{} bundled, {} installed", catalog.bundled().len(), installed.len());
    let problems = installed.into_iter().flat_map(|name| {
        match catalog.choose(&Choice { with: vec![name], without: Vec::new() }, &[]) {
            Ok(chosen) => chosen.notices(),
            // A project gives its settings.
            Err(Error::Setting { .. }) => Vec::new(),
            Err(error) => vec![error.to_string()],
        }
    });
    let remedy = "install it again, or run `glassbox plugin remove`";
    let problems = problems.map(|problem| Finding::of_error("plugins", problem, remedy).optional());
    [Finding::ok("plugins", counts)].into_iter().chain(problems).collect()
}

fn database(home: &Home) -> Finding {
    let read = || {
        let runs = PluginFlags::default().runs(Some(home.base_dir().to_owned()))?;
        let count =
            runs.store().existing()?.map(|store| store.check().and_then(|()| store.count_runs())).transpose()?;
        let entries = runs.knowledge().list(&Listing { limit: 1, ..Listing::default() })?.total as usize;
        let (runs, entries) =
            (counted(count.unwrap_or(0) as usize, "run", "runs"), counted(entries, "entry", "entries"));
        anyhow::Ok(format!("{runs}, {entries} in the knowledge base"))
    };
    match read() {
        Ok(counts) => Finding::ok("database", counts),
        Err(error) => Finding::of_error("database", error, "restore a copy of glassbox.sqlite, or move it away"),
    }
}

/// None unless `GLASSBOX_SERVER` is set.
fn team(home: &Home) -> Option<Finding> {
    let team = Team::from_env(home)?;
    let waiting = Some(team.waiting().len()).filter(|&count| count > 0);
    Some(match (team.visit(Patience::Long).get::<Caller>("api/caller", &[]), waiting) {
        (Err(error), _) => Finding::of_error("team", error, "check GLASSBOX_SERVER and GLASSBOX_TOKEN").optional(),
        (Ok(_), Some(count)) => Finding::warning(
            "team",
            format!("the outbox holds {}", counted(count, "parcel", "parcels")),
            "run `glassbox push --outbox`",
        ),
        (Ok(Caller { name, role, repos }), None) => {
            let repos = repos.map_or("all repositories".to_owned(), |repos| repos.join(", "));
            Finding::ok("team", format!("{}, where {name} may {} in {repos}", team.page(""), role.name()))
        }
    })
}

fn disk(base_dir: &Path) -> Finding {
    let folder = base_dir.ancestors().find(|folder| folder.exists()).unwrap_or(base_dir);
    let space = access(folder, AccessFlags::W_OK | AccessFlags::X_OK).and_then(|()| nix::sys::statvfs::statvfs(folder));
    #[allow(clippy::useless_conversion, reason = "the types differ between systems")]
    let free = match space {
        Ok(space) if folder.is_dir() => u64::from(space.blocks_available()) * u64::from(space.fragment_size()),
        _ => {
            let detail = format!("{} is no folder that can be written to", folder.display());
            return Finding::error("disk", detail, "fix its permissions, or choose another --base-dir");
        }
    };
    let detail = format!("{} free for {}", HumanBytes(free), base_dir.display());
    let remedy = "free some space, or choose another --base-dir";
    match free {
        ..NO_SPACE => Finding::error("disk", detail, remedy),
        NO_SPACE..LITTLE_SPACE => Finding::warning("disk", detail, remedy),
        _ => Finding::ok("disk", detail),
    }
}
