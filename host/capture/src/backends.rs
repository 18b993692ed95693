//! Finds the backends that nobody has named: the servers that the command started, and whoever listens on a port at which
//! a failed test's requests arrived.
//!
//! Invariant (no deputy): a confined run gets only the containers that its permissions list, and no other process's files.

use crate::Result;
use crate::correlate::tie_events;
use crate::scratch::spool;
use crate::sources::Followed;
use glassbox_docker::Docker;
use glassbox_model::value::stream;
use glassbox_model::view::Request;
use glassbox_model::{Event, MILLISECOND, Report, Timestamp, key, kind};
use glassbox_sources::{Collected, OutputFile, listener_on};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use url::{Host, Url};

/// A line that comes this long after a response may still be about its request.
const LINE_DELAY: u64 = 500 * MILLISECOND;
const MOST_PORTS: usize = 8;

pub struct Search<'a> {
    pub docker: &'a Docker,
    pub scratch: &'a Path,
    pub began: Timestamp,
    /// Of a confined run: the containers that may be read.
    pub only: Option<&'a [String]>,
    pub named_files: &'a [PathBuf],
    /// Whether the requests of passing tests count too, as a trial compares them with those of failing ones.
    pub is_for_all_tests: bool,
    pub output_files: Vec<OutputFile>,
}

/// Takes the servers' output out of the report, as one source for each.
pub fn started_servers(report: &mut Report, scratch: &Path) -> Result<Vec<Followed>> {
    let mut servers = BTreeMap::<String, Vec<Event>>::new();
    for event in report.events.extract_if(.., |event| event.kind == kind::SERVER_OUTPUT) {
        servers.entry(event.attrs.get(key::NAME).unwrap_or(stream::SERVER).to_owned()).or_default().push(event);
    }
    let source = |(number, (name, mut events)): (usize, (String, Vec<Event>))| {
        let spool = spool(scratch, &format!("server-{number}"))?;
        events.sort_by_key(|event| event.time);
        events.iter().for_each(|event| spool.write_at(event.text.as_bytes(), event.time));
        Ok(Followed { stream: stream::SERVER, collected: Collected::from_spool(name, spool, Vec::new()) })
    };
    servers.into_iter().enumerate().map(source).collect()
}

impl Search<'_> {
    /// Adds to `sources` what listens where they explain nothing, and warns if a 5xx still has no backend.
    pub async fn complete(mut self, sources: &mut Vec<Followed>, report: &mut Report) -> Result<()> {
        tie_events(&report.tests, &mut report.events);
        let has_timed_failure = report.tests.iter().any(|test| test.outcome.had_failure() && test.started > 0);
        let is_of_failure = |event: &&Event| match event.test {
            Some(test) => self.is_for_all_tests || report.tests[test as usize].outcome.had_failure(),
            None => !has_timed_failure && Request::new(&event.attrs).is_failure(),
        };
        let requests =
            report.events.iter().filter(|event| event.kind == kind::NETWORK && !event.attrs.has(key::IN_PROCESS));
        let requests = Vec::from_iter(requests.filter(is_of_failure));
        let ports = |key| BTreeSet::from_iter(report.attrs.all(key).filter_map(|port| port.parse::<u16>().ok()));
        let served = ports(key::SERVED_PORT);

        let mut by_port = BTreeMap::<u16, Vec<&Event>>::new();
        for (port, request) in requests.iter().filter_map(|&request| Some((local_port(request)?, request))) {
            by_port.entry(port).or_default().push(request);
        }
        // A dev server's own words, such as that its proxy failed, do not stand for those of the backend behind it.
        let upstream =
            if by_port.keys().any(|port| served.contains(port)) { ports(key::UPSTREAM_PORT) } else { BTreeSet::new() };
        let unexplained = by_port.iter().filter(|(_, requests)| !explains(sources, requests)).map(|(port, _)| *port);
        let wanted = Vec::from_iter(unexplained.chain(upstream).filter(|port| !served.contains(port)).take(MOST_PORTS));
        for port in wanted {
            self.look_at(port, sources, &mut report.warnings).await?;
        }

        let is_unseen = |request: &&&Event| {
            Request::new(&request.attrs).status() >= Some(500)
                && local_port(request).is_none_or(|port| !served.contains(&port))
        };
        if let Some(request) = requests.iter().find(is_unseen).filter(|_| sources.is_empty()) {
            let url = Url::parse(Request::new(&request.attrs).url());
            let server = url.map_or("the server".to_owned(), |url| url.origin().ascii_serialization());
            report.warnings.push(format!(
                "no backend log was seen for the 5xx of {server}: name it with --log-file or --container (log_files, target_containers)"
            ));
        }
        Ok(())
    }

    async fn look_at(&mut self, port: u16, sources: &mut Vec<Followed>, warnings: &mut Vec<String>) -> Result<()> {
        let listener = tokio::task::spawn_blocking(move || listener_on(port)).await?;
        // Most machines have no engine, which is no fault.
        let containers = match self.only {
            Some([]) => Vec::new(),
            _ => self.docker.serving(port, &listener, self.began).await.unwrap_or_default(),
        };
        let is_read = |sources: &[Followed], name: &str| sources.iter().any(|source| source.collected.name == name);
        // The user has chosen among the services of that project.
        let is_chosen = containers.first().is_some_and(|name| is_read(sources, name));
        for name in containers.iter().filter(|name| !is_chosen && self.only.is_none_or(|only| only.contains(name))) {
            if !is_read(sources, name) {
                let spool = spool(self.scratch, &format!("found-{}", sources.len()))?;
                match self.docker.read_since(name, self.began, spool).await {
                    Ok(collected) => sources.push(Followed { stream: stream::CONTAINER, collected }),
                    Err(error) => warnings.push(format!("container {name}, behind port {port}: {error}")),
                }
            }
        }
        for file in self.output_files.extract_if(.., |file| containers.is_empty() && file.ports.contains(&port)) {
            let spool = spool(self.scratch, &format!("found-{}", sources.len()))?;
            if !self.named_files.iter().any(|named| file.is_at(named)) {
                file.copy_to(&spool);
            }
            if spool.bytes() > 0 {
                let own_name = file.path.file_name().filter(|_| !file.path.starts_with(self.scratch));
                let name = own_name.map_or(file.program.clone(), |name| name.to_string_lossy().into_owned());
                sources.push(Followed {
                    stream: stream::SERVER,
                    collected: Collected::from_spool(name, spool, Vec::new()),
                });
            }
        }
        Ok(())
    }
}

fn local_port(request: &Event) -> Option<u16> {
    let url = Url::parse(Request::new(&request.attrs).url()).ok()?;
    let is_local = match url.host()? {
        Host::Domain(name) => name == "localhost" || name.ends_with(".localhost"),
        Host::Ipv4(address) => address.is_loopback() || address.is_unspecified(),
        Host::Ipv6(address) => address.is_loopback() || address.is_unspecified(),
    };
    url.port_or_known_default().filter(|_| is_local)
}

/// Whether a source that the user named wrote during one of the requests, or of those that failed if any did.
fn explains(sources: &[Followed], requests: &[&Event]) -> bool {
    let has_failed = |request: &Event| Request::new(&request.attrs).is_failure();
    let any_failed = requests.iter().any(|request| has_failed(request));
    let named = || sources.iter().filter(|source| source.stream != stream::SERVER && !source.collected.before_run);
    requests.iter().filter(|request| !any_failed || has_failed(request)).any(|request| {
        named().any(|source| {
            let arrivals = &source.collected.log.arrivals;
            let next = arrivals.get(arrivals.partition_point(|arrival| arrival.time < request.time));
            next.is_some_and(|arrival| arrival.time <= request.time + request.duration() + LINE_DELAY)
        })
    })
}
