use crate::support::{Project, Service, assert_hides, assert_shows, repository};
use serde_json::{Value, json};

const GREEN_REPORT: &str = r#"<testsuite tests="1"><testcase name="adds tax"/></testsuite>"#;
const STEP: &str = "##[group]Run npm test\nnpm test\n##[endgroup]\nError: card declined\nTests:  4 passed, 4 total\n";
const CLEAN_UP: &str = "Post job cleanup.\nCleaning up orphan processes\n";
const TYPE_CHECK: &str = "\
##[group]Run npx tsc
npx tsc
##[endgroup]
src/cart.ts(14,7): error TS2322: Type 'string' is not assignable to type 'number'.
##[error]Process completed with exit code 2.
";
const GERMAN: &str = "\
Die Testausführung wird gestartet, bitte warten...
  Fehler Shop.Tests.CartTests.AddsTax [4 ms]
   Assert.AreEqual ist fehlgeschlagen. Erwartet:<108>. Tatsächlich:<107>.
";

#[track_caller]
fn check(project: &Project, files: &[&str], status: &str, facts: &[&str]) -> Value {
    let summary = project.digest(files);
    assert_eq!(summary["status"], status, "{summary:#}");
    assert_eq!(summary["reason"].is_string(), status == "UNKNOWN", "{summary:#}");
    assert_shows(&summary, facts);
    summary
}

#[test]
fn unknown_is_not_ok() {
    let project = Project::new();
    let chatter = "Der Test wurde ausgeführt und ist nun zu Ende.\n".repeat(500);
    let unknown_report = "{\n  \"checks\": [\n    {\"name\": \"adds tax\", \"verdict\": \"failed\"}\n  ]\n}\n";
    let inputs: [(&str, Vec<u8>, &[&str]); 7] = [
        ("empty", Vec::new(), &["empty is empty"]),
        ("blank", b"\n \n".into(), &["blank is empty"]),
        ("binary", (0..=u8::MAX).collect(), &["neither text nor"]),
        ("job", STEP.into(), &["job is cut off", "4 passed"]),
        ("array", br#"[{"level":"info","msg":"listening"},"#.into(), &["array is cut off", "listening"]),
        ("german", format!("{chatter}{GERMAN}{chatter}").into(), &["not in English", "AddsTax", "Erwartet:<108>"]),
        ("checks", unknown_report.into(), &["no known format", "adds tax"]),
    ];
    project.write("junit.xml", GREEN_REPORT);
    for (name, content, facts) in inputs {
        let summary = check(project.write(name, content), &[name], "UNKNOWN", facts);
        assert_eq!(summary.get("tests"), None, "no count is known");
        check(&project, &["junit.xml", name], "UNKNOWN", &facts[..1]);
    }
    check(&project, &["junit.xml", "gone.log"], "UNKNOWN", &["gone.log"]);
    assert_shows(&project.succeeds(&["digest", "job"]).into(), &["UNKNOWN", "job is cut off"]);
}

#[test]
fn a_base_directory_is_no_log() {
    let project = Project::new();
    project.glassbox(&["run", "--base-dir", "evidence", "--", "echo 'Error: no price'; exit 1"]);
    let summary = check(&project, &["evidence"], "UNKNOWN", &["glassbox query --base-dir"]);
    assert_hides(&summary, &["\u{1}", "CREATE TABLE"]);
}

#[test]
fn any_failure_counts_and_a_success_outranks_what_its_tests_logged() {
    let project = Project::new();
    project.write("junit.xml", GREEN_REPORT).write("green.log", [STEP, CLEAN_UP].concat());
    project.write("red.log", [STEP, TYPE_CHECK, CLEAN_UP].concat());
    project.write("app.log", "2026-03-01 10:00:00 ERROR card declined\n2026-03-01 10:00:01 INFO served\n");
    project.write("crash.log", "listening\nterminate called after throwing an instance of 'std::bad_cast'\n");
    check(&project, &["green.log"], "OK", &[]);
    check(&project, &["app.log"], "FAILED", &["card declined"]);
    check(&project, &["junit.xml", "app.log"], "OK", &["card declined"]);
    check(&project, &["junit.xml", "crash.log"], "FAILED", &["std::bad_cast"]);
    check(&project, &["green.log", "red.log"], "FAILED", &["TS2322"]);
    check(&project, &["red.log", "junit.xml"], "FAILED", &["TS2322"]);
}

#[test]
fn a_folder_of_results_may_hold_more_than_results() {
    let project = Project::new();
    project
        .write("tests/junit.xml", GREEN_REPORT)
        .write("tests/stderr.txt", "")
        .write("tests/stdout.txt", "listening\n");
    project.write("tests/page.png", (0..=u8::MAX).collect::<Vec<_>>()).write("tests/settings.json", r#"{"workers":2}"#);
    check(&project, &["tests"], "OK", &[]);
    check(project.write("tests/dotnet.log", GERMAN), &["tests"], "UNKNOWN", &["dotnet.log is not in English"]);

    project.write("job/0_test.txt", [STEP, CLEAN_UP].concat()).write("job/test/2_Run npm test.txt", STEP);
    check(&project, &["job"], "OK", &[]);
}

#[test]
fn a_log_saved_as_an_array_reads_like_its_lines() {
    let project = Project::new();
    let record = |level, msg| json!({"time": "2026-03-04T10:00:00Z", "level": level, "msg": msg});
    let mut records = vec![record("info", "served a page"); 2_000];
    records.insert(1_900, record("error", "Payment was refused"));
    let pretty = serde_json::to_string_pretty(&records).unwrap();
    for saved in [json!(records).to_string(), format!("\u{feff}{}", pretty.replace('\n', "\r\n"))] {
        let summary = check(project.write("app.json", saved), &["app.json"], "FAILED", &[]);
        assert_eq!(summary["backend_logs"], json!(["[app.json] ERROR Payment was refused"]));
    }
    let errors = project.json(&["logs", "--json", "--levels", "error", "app.json"]);
    assert_eq!(errors["line"], 2 + 5 * 1_900, "the line on which the record starts");
}

#[test]
#[ignore = "needs gcc"]
fn a_sanitizers_report_keeps_its_frames() {
    let project = Project::new();
    let source = "#include <stdlib.h>\nint sum_row(int *row) { return row[0]; }\n\
                  int main(void) { int *row = malloc(16); free(row); return sum_row(row); }\n";
    project.write("row.c", source).bare("gcc -g -fsanitize=address row.c && ./a.out 2>asan.log");
    check(&project, &["asan.log"], "FAILED", &["heap-use-after-free", "sum_row", "row.c:2"]);
}

#[test]
fn a_jobs_headline_is_its_error() {
    let project = Project::new();
    project.configure("{}");
    let fixture = |name| std::fs::read_to_string(repository(&format!("tests/fixtures/ci-logs/{name}"))).unwrap();
    let unknown_words = "##[group]Run ./check\n./check\n##[endgroup]\nreading a.yml\nthe quota is used up\n\
                         ##[error]Process completed with exit code 1.\n";
    let jobs = [
        ([STEP, TYPE_CHECK, CLEAN_UP].concat(), "error TS2322"),
        (fixture("github.log"), "adds tax"),
        (fixture("gitlab.log"), "is not defined"),
        (unknown_words.to_owned(), "the quota is used up"),
    ];
    let service = Service::start(&project);
    for (log, error) in jobs {
        let run = check(project.write("job.log", log), &["job.log"], "FAILED", &[])["run_id"].take();
        let page = service.get(&format!("/api/runs/{}", run.as_str().unwrap())).ok();
        assert_shows(&page["run"]["headline"], &[error]);
        assert_eq!(page["causes"][0]["headline"], page["run"]["headline"]);
    }
}
