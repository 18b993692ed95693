//! A pushed run is checked like any input.

use super::{ADMINISTRATOR, Bundle, Team};
use crate::support::{assert_hides, assert_shows};
use glassbox_model::{Event, Status, Wish};
use glassbox_sealed::Fence;
use serde_json::json;

#[test]
fn an_unfit_run_is_refused_with_the_reason_and_leaves_nothing() {
    let (team, sound) = (Team::start(), Bundle::of_a_red_run("shop").bytes());
    type Change = fn(&mut Bundle);
    let changes: [(Change, &str); 10] = [
        (|it| it.sealed.run.id = "another".into(), "another id"),
        (|it| it.sealed.run.status = Status::Running, "not finished"),
        (|it| it.sealed.run.started = u64::MAX, "in the future"),
        (|it| it.sealed.details.repo = String::new(), "GLASSBOX_REPO"),
        (|it| it.sealed.events.push(Event { test: Some(7), ..Event::default() }), "a test that it lacks"),
        (
            |it| {
                let (file, media_type) = ("screenshot-0".into(), "../.profile".into());
                it.sealed.files.write("screenshot-0", b"echo").unwrap();
                it.sealed.details.screenshots.push(glassbox_sealed::Screenshot { file, media_type, test: None });
            },
            "no image",
        ),
        (|it| it.sealed.details.warnings.push("w".repeat(9 << 20)), "at most 8 MiB"),
        (|it| it.extra["analysis"]["diagnosis"]["status"] = "OK".into(), "diagnosis"),
        (|it| it.sealed.files.write(&it.sealed.details.logs[0].file, b"no log at all").unwrap(), "damaged"),
        (
            |it| {
                it.sealed.files.write("replay.json", b"{}").unwrap();
                it.sealed.details.logs[0].file = "replay.json".into();
            },
            "not that of a log",
        ),
    ];
    for (change, reason) in changes {
        let mut bundle = Bundle::read(&sound);
        let path = bundle.renumber(1);
        change(&mut bundle);
        team.service.send("PUT", &path, &[], bundle.bytes()).refuses(400, &["not stored", reason]);
    }
    let mut bundle = Bundle::read(&sound);
    let (path, bytes) = (bundle.renumber(1), bundle.bytes());
    let mut flipped = bytes.clone();
    flipped[bytes.len() - 6] ^= 1;
    for body in [&b""[..], b"{}", &bytes[..bytes.len() / 2], &bytes[..bytes.len() - 4], &flipped] {
        team.service.send("PUT", &path, &[], body).refuses(400, &["not stored"]);
    }
    team.service.send("PUT", "/api/runs/latest", &[], &bytes).refuses(400, &["no UUID"]);
    assert_eq!(team.service.get("/api/runs").ok()["total"], 0);
    assert_eq!(team.service.send("PUT", &path, &[], &bytes).ok()["isNew"], true);
}

#[test]
fn pushes_of_one_run_at_once_store_it_once_and_no_other_replaces_it() {
    let (team, mut bundle) = (Team::start(), Bundle::of_a_red_run("shop"));
    let (path, bytes) = (bundle.renumber(1), bundle.bytes());
    let answers = std::thread::scope(|scope| {
        let push = || team.service.send("PUT", &path, &[], &bytes).ok()["isNew"] == true;
        [(); 6].map(|()| scope.spawn(push)).map(|push| push.join().unwrap())
    });
    assert_eq!(answers.iter().filter(|&&is_new| is_new).count(), 1);

    bundle.sealed.run.command = "replaced".into();
    assert_eq!(team.service.send("PUT", &path, &[], bundle.bytes()).ok()["isNew"], false);
    bundle.sealed.details.repo = "bank".into();
    team.service.send("PUT", &path, &[], bundle.bytes()).refuses(400, &["another repository"]);
    let listed = team.service.get("/api/runs").ok();
    assert_eq!((&listed["total"], &listed["items"][0]["repo"]), (&json!(1), &json!("shop")));
    assert_hides(&listed, &["replaced"]);
}

#[test]
fn a_pushed_run_names_no_plugin_or_folder_of_the_services_and_keeps_none_of_its_secrets() {
    let team = Team::start();
    let laptop = team.checkout(&team.token("ci", "contribute", "shop"));
    // As a bare word it is no secret to the sender.
    let id =
        laptop.write("note", ADMINISTRATOR).run(&["--push"], "echo \"Error: stuck at $(cat note)\"; exit 1")["run_id"]
            .take();
    assert_shows(&laptop.query(&["output"]), &[ADMINISTRATOR]);
    for part in ["", "/summary", "/query?type=output"] {
        let shown = team.service.get(&format!("/api/runs/{}{part}", id.as_str().unwrap())).ok();
        assert_shows(&shown, &["stuck at"]);
        assert_hides(&shown, &[ADMINISTRATOR]);
    }

    let mut bundle = Bundle::of_a_red_run("shop");
    let (path, details) = (bundle.renumber(1), &mut bundle.sealed.details);
    team.home.write("planted.wasm", "no component");
    details.plugin_choice.push(Wish {
        name: "planted".into(),
        file: Some(team.home.path("planted.wasm")),
        ..Wish::default()
    });
    (details.fence, details.is_sealed) = (Some(Fence { root: team.home.dir(), hidden: Vec::new() }), false);
    team.service.send("PUT", &path, &[], bundle.bytes()).ok();
    let again = team.service.get(&format!("{path}/summary?tokenBudget=2000")).ok();
    assert_shows(&again, &["queue is stuck"]);
    assert_hides(&again, &["planted"]);
}

#[test]
fn a_question_about_one_repository_takes_no_pushed_run_of_another() {
    let (team, bundle) = (Team::start(), Bundle::of_a_red_run("bank"));
    let repo = json!({"name": "shop", "workdir": team.remote.path("shop")});
    team.home.configure(&json!({"server": {"authToken": super::ADMINISTRATOR}, "repos": [repo]}).to_string());
    let (service, id) = (crate::support::Service::start(&team.home), &bundle.sealed.run.id);
    service.send("PUT", &format!("/api/runs/{id}"), &[], bundle.bytes()).ok();
    service
        .post("/debug", &json!({"repo": "shop", "question": "Why?", "runId": id, "stream": false}))
        .refuses(400, &["bank"]);
}
