use super::{entry, ids};
use crate::support::{Project, merged};
use serde_json::{Value, json};

fn of_debug_agent() -> Value {
    json!({
        "id": "kb_01J9ZQ4M8T2V6X0B3C5D7F9G1H", "repo": "billing", "status": "approved", "tags": ["redis", "超时"],
        "problem": "退款接口超时", "rootCause": "连接池耗尽", "fix": "增大 maxPoolSize", "evidence": ["src/refund.ts:42"],
        "repro": "npm test -- refund", "createdAt": 1_727_000_000_000_i64, "sourceRecordId": "rec_01J9ZQ",
    })
}

#[test]
fn an_export_comes_back_whole() {
    let (first, second) = (Project::new(), Project::new());
    let mut foreign = of_debug_agent();
    foreign["reviewer"] = json!({"team": "payments"});
    foreign["fix备注"] = "a note".into();
    first.import(&[foreign, entry("gone", "an old fault", ""), entry("twin", "an old fault", "")]);
    assert_eq!(first.entry("kb_01J9ZQ4M8T2V6X0B3C5D7F9G1H")["fix"], "增大 maxPoolSize");
    first.succeeds(&["kb", "delete", "gone"]);
    first.run(&[], "echo 'Error: the disk is full' >&2; exit 1");
    first.succeeds(&["kb", "add", "--run", "latest", "--fix", "free some space", "--approve"]);
    for format in [&["kb", "export"][..], &["kb", "export", "--jsonl"]] {
        let exported = first.succeeds(format);
        second.write("export", &exported).succeeds(&["kb", "import", "export"]);
        assert_eq!(second.succeeds(format), exported);
    }
    let known = second.run(&[], "echo 'Error: the disk is full' >&2; exit 1")["known_issues"].take();
    assert_eq!(known[0]["fix"], "free some space");
}

#[test]
fn debug_agents_export_is_read_however_it_was_saved() {
    let (one, pretty) = (of_debug_agent(), |value: Value| format!("{value:#}").replace('\n', "\r\n"));
    let as_row = json!({
        "ID": one["id"], "repo": "billing", "status": "APPROVED", "tags": "[\"redis\",\"超时\"]", "problem": one["problem"],
        "root_cause": one["rootCause"], "fix": one["fix"], "evidence": "src/refund.ts:42", "repro": one["repro"],
        "created_at": "2024-09-22T10:13:20Z", "source_record_id": "rec_01J9ZQ", "deleted_at": null,
    });
    let utf16 =
        |text: String| "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let files: [Vec<u8>; 5] = [
        format!("\u{feff}{}", pretty(json!([one]))).into(),
        pretty(json!({"version": 1, "entries": [one]})).into(),
        format!("\n\n{one}\r\n\r\n").into(),
        utf16(pretty(json!([one]))),
        as_row.to_string().into(),
    ];
    for file in files {
        let project = Project::new();
        project.write("export.json", file).succeeds(&["kb", "import", "export.json"]);
        let stored = project.entry(one["id"].as_str().unwrap());
        one.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(stored[field], *value, "{field}"));
    }
}

#[test]
fn a_bad_entry_is_named_and_nothing_is_imported() {
    let project = Project::new();
    let good = entry("a", "cache is cold", "");
    let cases = [
        (r#"{"repo": "shop"}"#, "entry 2, on line 3: problem"),
        (r#"{"problem": "x"}"#, "entry 2, on line 3: repo"),
        (r#"{"repo": "shop", "problem": "x", "status": "maybe"}"#, "entry 2, on line 3: status"),
        (r#"{"repo": "shop", "problem": "x", "tags": [1]}"#, "entry 2, on line 3: tags[0]"),
        (r#"{"id": "a", "repo": "shop", "problem": "x"}"#, "entry 2, on line 3: id"),
        (r#"{"repo": "shop", "problem": "x", "fix": "a", "Fix": "b"}"#, "entry 2, on line 3: fix: it is given twice"),
        ("7", "entry 2, on line 3: it must be an object"),
        (r#"{"repo": "sh"#, "line 3"),
    ];
    for (bad, complaint) in cases {
        project.write("entries.jsonl", format!("{good}\n\n{bad}"));
        project.refuses(&["kb", "import", "entries.jsonl"], &[complaint, "nothing was imported"]);
    }
    assert_eq!(project.json(&["kb", "export"]), json!([]));
}

#[test]
fn importing_again_adds_nothing_and_undoes_no_edit() {
    let project = Project::new();
    let file = [of_debug_agent(), json!({"repo": "shop", "problem": "it has no id"}), entry("a", "cache is cold", "")];
    assert_eq!(project.import(&file), "3 added\n");
    project.succeeds(&["kb", "edit", "a", "--fix", "warm it"]);
    assert_eq!(project.import(&file), "0 added, 3 here already\n");
    assert_eq!(project.entry("a")["fix"], "warm it");

    let mut corrected = project.entry("a");
    corrected["fix"] = "warm it at start".into();
    assert_eq!(
        project.import(&[corrected, entry("b", "It has no ID", "")]),
        "1 added, 1 of them flagged as repeats, 1 updated\n"
    );
    assert_eq!(project.entry("a")["fix"], "warm it at start");
}

#[test]
fn entries_without_ids_are_known_again_after_an_edit() {
    let project = Project::new();
    let file = ["cache is cold", "queue is full"].map(|problem| json!({"repo": "shop", "problem": problem}));
    project.import(&file);
    let ids = ids(&project.json(&["kb", "export"]));
    project.succeeds(&["kb", "edit", &ids[0], "--fix", "warm it"]);
    project.succeeds(&["kb", "delete", &ids[1]]);
    assert_eq!(project.import(&file), "0 added, 1 here already, 1 deleted here; --restore brings them back\n");
    project.write("backup.json", json!(file).to_string());
    assert_eq!(
        project.succeeds(&["kb", "import", "--restore", "backup.json"]),
        "0 added, 1 here already, 1 restored\n"
    );
    assert_eq!(project.entry(&ids[1])["deletedAt"], Value::Null);
}

#[test]
fn an_imported_entry_does_not_vanish_into_a_rejected_or_deleted_twin() {
    let project = Project::new();
    let said = |problem: &str, more: Value| merged(json!({"repo": "shop", "problem": problem}), more);
    project.import(&[
        said("cache is cold", json!({"id": "a", "status": "rejected"})),
        said("queue is full", json!({"status": "rejected"})),
        said("mail bounces", json!({"deletedAt": 1_727_000_000})),
    ]);
    let file =
        ["cache is cold", "queue is full", "mail bounces"].map(|problem| said(problem, json!({"status": "approved"})));
    assert_eq!(project.import(&file), "3 added, 2 of them flagged as repeats\n");
    assert_eq!(project.import(&file), "0 added, 3 here already\n");
    assert_eq!(["cache", "queue", "mail"].map(|word| project.finds(&[word]).len()), [1; 3]);
}

#[test]
fn times_are_read_in_the_unit_and_the_form_that_they_have() {
    let project = Project::new();
    let times = json!([1_727_000_000, "1727000000.0", 1_727_000_000_000_000_i64, "2024-09-22 10:13:20"]);
    let dated = |(id, time): (usize, &Value)| json!({"id": id, "repo": "shop", "problem": "x", "createdAt": time, "deletedAt": 0});
    project.import(&Vec::from_iter(times.as_array().unwrap().iter().enumerate().map(dated)));
    let listed = project.json(&["kb", "list", "--json"]);
    let created = Vec::from_iter(listed.as_array().unwrap().iter().map(|entry| entry["createdAt"].as_i64()));
    assert_eq!(created, [Some(1_727_000_000_000); 4]);

    project.import(&[entry("a", "cache is cold", "")]);
    project.import(&[merged(entry("a", "cache is warm", ""), json!({"updatedAt": 4_000_000_000_i64}))]);
    assert_eq!(project.entry("a")["problem"], "cache is warm");
    project.write("doubtful.json", dated((9, &json!("01/02/2024"))).to_string());
    project.refuses(&["kb", "import", "doubtful.json"], &["createdAt", "01/02/2024", "such as 2026-01-31"]);
}
