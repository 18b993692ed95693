use super::Scripts;

const FILES: [(&str, &str); 7] = [
    ("package.json", r#"{"scripts": {"pretest": "./ci/env", "test": "jest", "setup": "which node > found"}}"#),
    ("ci/env", "#!/usr/bin/env bash\n# which Node does not matter\n. \"$(dirname \"$0\")/heap.sh\""),
    ("ci/heap.sh", "export NODE_OPTIONS=--max-old-space-size=4096"),
    ("api/Makefile", "export PYTHONPATH := src\ntest:\n\t@pytest"),
    ("compose.yaml", "services:\n  app:\n    environment:\n      - NODE_OPTIONS\n"),
    ("fixed.yml", "services:\n  app:\n    environment:\n      NODE_OPTIONS: --no-warnings\n"),
    ("probe", "NODE=$(command -v node)"),
];

#[track_caller]
fn check(question: impl Fn(&Scripts) -> bool, yes: &[&str], no: &[&str]) {
    let read = |path: &str| FILES.iter().find(|(name, _)| *name == path).map(|(_, text)| (*text).to_owned());
    for (lines, expected) in [(yes, true), (no, false)] {
        for line in lines {
            assert_eq!(question(&Scripts::read(line, &read)), expected, "{line}");
        }
    }
}

#[test]
fn an_overwritten_variable_is_found_through_scripts() {
    let kept = ["npm run setup", "NODE_OPTIONS=\"$NODE_OPTIONS -r a\" jest", "make"];
    check(|scripts| scripts.overwrites("NODE_OPTIONS"), &["npm test", "env -u NODE_OPTIONS jest"], &kept);
    check(|scripts| scripts.overwrites("PYTHONPATH") && scripts.calls("pytest"), &["make -C api"], &["make"]);
}

#[test]
fn a_script_that_is_unread_may_look_up_programs_too() {
    let looking = ["npm run setup", "sh probe", "cmake -B build", "../configure", "/opt/ci/run.sh"];
    check(Scripts::may_look_up_programs, &looking, &["npm test", "cd api && make", "pytest tests/unit"]);
}

#[test]
fn a_variable_is_forwarded_by_its_name_or_value() {
    let forwarding = [
        "docker run \\\n -e NODE_OPTIONS app",
        "ssh ci NODE_OPTIONS=\"$NODE_OPTIONS\" npm test",
        "docker compose run app",
        "env > all; docker run --env-file all app",
        "chroot /srv npm test",
    ];
    let others = ["docker run -e NODE_OPTIONS=--no-warnings app", "docker start db && npm test"];
    check(|scripts| scripts.may_forward("NODE_OPTIONS"), &forwarding, &others);
}

#[test]
fn a_list_that_is_joined_blindly_gets_an_empty_entry() {
    let blind = ["P=src:$P pytest", "export P=\"${P}:src\"", "P := src:$(P)", "P=${P:-}:src"];
    check(|scripts| scripts.joins_blindly("P"), &blind, &["P=src pytest", "P=src${P:+:$P}", "echo $P"]);
}

#[test]
fn a_default_or_a_condition_tests_whether_a_variable_is_set() {
    let defaults = ["export P ?= src", "P=${P:-src} a", "P=${P-src}", ": ${P:=src}", "P := $(or $(P),src)"];
    let conditions = ["ifndef P", "ifeq ($(P),)", "[ -z \"$P\" ]", "test -n \"${P:-}\""];
    let others = ["P=src a", "P=\"${P:-} -r a\"", "P=src${P:+:$P}", "[ -z \"$PORT\" ]", "echo $P-1"];
    check(|scripts| scripts.tests_whether_set("P"), &[&defaults[..], &conditions[..]].concat(), &others);
}
