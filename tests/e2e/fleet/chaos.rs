//! Three replicas behind Caddy, under load, while their parts are killed. Nothing that was acknowledged may be lost.

use super::{Fleet, TOKEN};
use crate::model_server::{Dialect, ModelServer, Step};
use crate::support::{
    Event, EventStream, HttpServer, Project, Service, assert_shows, eventually, free_port, repository,
};
use crate::team::Bundle;
use reqwest::blocking::{Client, ClientBuilder, RequestBuilder, Response};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

const KILLS: usize = 20;
const PAUSE: Duration = Duration::from_millis(100);

/// A client that tries again, as any must.
struct Load {
    url: String,
    client: Client,
    is_over: AtomicBool,
    serial: AtomicU64,
}

struct Conversation {
    id: String,
    /// As they arrived.
    events: Vec<Event>,
    resumptions: usize,
    /// The message, if it was acknowledged.
    steered: Option<String>,
}

impl Load {
    fn request(&self, method: &str, path: &str) -> RequestBuilder {
        self.client.request(method.parse().unwrap(), format!("{}{path}", self.url)).bearer_auth(TOKEN)
    }

    /// None unless it was acknowledged. Only an outage may refuse it.
    fn attempt(&self, request: RequestBuilder) -> Option<Response> {
        let response = request.send().ok()?;
        assert!([200, 201, 502, 503].contains(&response.status().as_u16()), "{response:?} {:?}", response.url().path());
        response.status().is_success().then_some(response)
    }

    fn insist(&self, request: impl Fn() -> RequestBuilder) -> Value {
        let mut answer = None;
        eventually("the fleet answers", || {
            answer = self.attempt(request()).and_then(|response| response.json().ok());
            answer.is_some() || (sleep(PAUSE), false).1
        });
        answer.unwrap()
    }

    fn repeat<T>(&self, mut work: impl FnMut(u64) -> Option<T>) -> Vec<T> {
        let mut done = Vec::new();
        while !self.is_over.load(Ordering::SeqCst) {
            done.extend(work(self.serial.fetch_add(1, Ordering::SeqCst)));
            sleep(PAUSE);
        }
        done
    }

    fn stream(&self, request: RequestBuilder) -> impl Iterator<Item = Event> {
        let stream = |response: Response| EventStream {
            headers: response.headers().clone(),
            lines: BufReader::new(response).lines(),
        };
        self.attempt(request).into_iter().flat_map(stream).filter(|event| event.id > 0)
    }

    fn converse(&self, number: u64, callback: &str) -> Option<Conversation> {
        let question =
            json!({"repo": "shop", "question": format!("Why {number}?"), "stream": true, "callback": callback});
        let first = self.stream(self.request("POST", "/debug").json(&question)).next()?;
        let (id, message) = (first.data["id"].as_str().unwrap().to_owned(), format!("Mind {number}."));
        let steer = self.request("POST", &format!("/api/sessions/{id}/steer")).json(&json!({"message": message}));
        let steered = self.stream(steer).next().map(|_| message);
        let (mut conversation, began) =
            (Conversation { id, events: vec![first], resumptions: 0, steered }, Instant::now());
        loop {
            let (path, last) =
                (format!("/api/sessions/{}/replay", conversation.id), conversation.events.last().unwrap().id);
            conversation.events.extend(self.stream(self.request("GET", &path).header("last-event-id", last)));
            if conversation.events.last().unwrap().name == "final" {
                return Some(conversation);
            }
            assert!(began.elapsed() < Duration::from_secs(180), "{} never ends", conversation.id);
            conversation.resumptions += 1;
            sleep(PAUSE);
        }
    }
}

struct Caddy(Child);

impl Drop for Caddy {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The load ends also when the test fails.
struct Ending<'a>(&'a AtomicBool);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

fn caddy(project: &Project, site: &str, ports: [u16; 3]) -> Caddy {
    let config =
        std::fs::read_to_string(repository("deploy/Caddyfile")).unwrap().replacen("{\n", "{\n\tadmin off\n", 1);
    let mut caddy = project.write("Caddyfile", config).program("caddy");
    caddy.env("GLASSBOX_SITE", site).env("GLASSBOX_UPSTREAM", ports.map(|port| format!("127.0.0.1:{port}")).join(" "));
    caddy.envs(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"].map(|name| (name, project.dir())));
    Caddy(caddy.arg("run").stderr(Stdio::null()).spawn().unwrap())
}

#[test]
#[ignore = "needs PostgreSQL, garage and Caddy"]
fn kills_and_outages_lose_nothing_and_streams_resume_whole() {
    let model = ModelServer::start(Dialect::OpenAi, |asked| {
        sleep(Duration::from_millis(400));
        let words = Step::say("Let me look at the files of this shop, one after the other. ");
        match asked.transcript.matches("Let me look").count() {
            0 | 1 => words.and_call("list_files", json!({})),
            _ => words.and_call(
                "conclude",
                json!({"summary": "No stock.", "rootCause": "None is left", "fix": "Order more"}),
            ),
        }
    });
    let (mut fleet, receiver) = (Fleet::with_s3(), HttpServer::start(|_, _, reply| reply.json(200, &json!({}))));
    let machines = fleet.machines::<3>(
        json!({"model": model.config(), "agent": {"maxRunning": 32}, "knowledge": {"autoExtract": false}}),
    );
    let (ports, url) = ([(); 3].map(|()| free_port()), format!("http://127.0.0.1:{}", free_port()));
    let start =
        |n: usize| Some(Service::of(&machines[n], machines[n].command(&["serve", "--port", &ports[n].to_string()])));
    let (mut replicas, _caddy) = ([0, 1, 2].map(start), caddy(&fleet.shared, &url, ports));
    let client = ClientBuilder::from(glassbox_http::client_builder().no_proxy().tls_certs_only([])).timeout(None);
    let load =
        Load { url, client: client.build().unwrap(), is_over: AtomicBool::new(false), serial: AtomicU64::new(0) };
    let template = Bundle::of_a_red_run("shop").bytes();
    load.insist(|| load.request("GET", "/readyz"));

    let (runs, entries, conversations) = thread::scope(|scope| {
        let (ending, load, template) = (Ending(&load.is_over), &load, &template);
        let push = move |number| {
            let mut bundle = Bundle::read(template);
            let path = bundle.renumber(number);
            load.insist(|| load.request("PUT", &path).body(bundle.bytes()));
            Some(path)
        };
        let send = move |number| {
            let fix = json!({"id": format!("kb_{number:026}"), "repo": "shop", "problem": format!("Problem {number}")});
            Some(load.insist(|| load.request("POST", "/api/fixes").json(&fix))["entry"]["id"].as_str()?.to_owned())
        };
        let (pushing, sending) =
            ([(); 3].map(|()| scope.spawn(move || load.repeat(push))), scope.spawn(move || load.repeat(send)));
        let talking = [(); 10].map(|()| scope.spawn(|| load.repeat(|number| load.converse(number, &receiver.url))));

        let mut random = fastrand::Rng::with_seed(19);
        for kill in 1..=KILLS {
            sleep(Duration::from_millis(random.u64(500..2_500)));
            let victim = random.usize(..3);
            replicas[victim] = None;
            match kill {
                7 => fleet.postgres.stop(),
                13 => fleet.garage.as_mut().unwrap().stop(),
                16 => fleet.garage.as_mut().unwrap().resume(),
                _ => {}
            }
            sleep(Duration::from_millis(if kill == 7 { 3_000 } else { 200 }));
            if kill == 7 {
                fleet.postgres.resume(&[]);
            }
            replicas[victim] = start(victim);
        }
        drop(ending);
        let runs = pushing.map(|thread| thread.join().unwrap()).concat();
        (runs, sending.join().unwrap(), Vec::from_iter(talking.into_iter().flat_map(|thread| thread.join().unwrap())))
    });

    let get = |path: &str| load.insist(|| load.request("GET", path));
    assert_eq!(
        (get("/api/runs?failed=true")["total"].take(), get("/api/kb")["total"].take()),
        (runs.len().into(), entries.len().into())
    );
    for run in &runs {
        assert_shows(&get(&format!("{run}/query?type=output")), &["invoice queue is stuck"]);
    }
    for entry in &entries {
        assert_eq!(get(&format!("/api/kb/{entry}"))["timesRecorded"], 1);
    }
    eventually("no conversation is left running", || get("/api/sessions/running")["total"] == 0);
    let mut endings = BTreeMap::<String, usize>::new();
    for Conversation { id, events, steered, .. } in &conversations {
        let stored = Vec::from_iter(load.stream(load.request("GET", &format!("/api/sessions/{id}/replay"))));
        assert_eq!(
            Vec::from_iter(stored.iter().map(|event| event.id)),
            Vec::from_iter(1..=stored.len() as u64),
            "{id}"
        );
        assert_eq!(events[..], stored[..events.len()], "{id}");
        let messages =
            stored.iter().filter(|event| event.data["message"].as_str().is_some_and(|it| it.starts_with("Mind")));
        assert!((usize::from(steered.is_some())..=1).contains(&messages.count()), "{id}: {stored:#?}");
        *endings.entry(events.last().unwrap().data["status"].as_str().unwrap().to_owned()).or_default() += 1;
    }
    let hooked =
        || BTreeSet::from_iter(receiver.requests().iter().map(|hook| hook.json()["id"].as_str().unwrap().to_owned()));
    eventually("every webhook has arrived", || {
        Some(hooked()).is_some_and(|ids| conversations.iter().all(|it| ids.contains(&it.id)))
    });

    let resumed = conversations.iter().filter(|it| it.resumptions > 0).count();
    let (runs, entries, hooks) = (runs.len(), entries.len(), receiver.requests().len());
    println!(
        "{runs} runs, {entries} entries, {endings:?}, {resumed} streams resumed, {hooks} webhooks for {}",
        hooked().len()
    );
    assert_eq!(Vec::from_iter(endings.keys()), ["completed", "interrupted"]);
    assert!(runs > 0 && entries > 0 && resumed > 0, "the load met no kill");
}
