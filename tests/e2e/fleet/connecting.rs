//! The fleet's variables: TLS, and what is said when they are wrong.

use super::servers::PASSWORD;
use super::{Fleet, replica};
use crate::support::{Project, assert_shows, free_port};
use serde_json::json;

#[test]
#[ignore = "needs PostgreSQL and OpenSSL"]
fn sslmode_means_what_it_does_to_libpq() {
    let (mut fleet, keys) = (Fleet::start(), Project::new());
    let with = |fleet: &Fleet, host: &str, query: &str| {
        let url = fleet.postgres.url().replace("127.0.0.1", host);
        fleet.join(Project::new()).with_env("GLASSBOX_DATABASE_URL", &format!("{url}?{query}"))
    };
    with(&fleet, "127.0.0.1", "sslmode=require").refuses(&["runs"], &["does not support TLS"]);

    let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let made = keys.bare(&format!(
        "{new} -subj /CN=ours -keyout ca.key -out ca.crt && {new} -subj /CN=theirs -keyout other.key -out other.crt &&
         {new} -subj /CN=database -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE \
               -addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.crt"
    ));
    assert!(made.status.success(), "{made:?}");
    fleet.postgres.stop();
    for name in ["server.key", "server.crt"] {
        let copy = fleet.postgres.path("data").join(name);
        std::fs::copy(keys.path(name), &copy).unwrap();
        fleet.postgres.own(&copy);
    }
    std::fs::write(fleet.postgres.path("data/pg_hba.conf"), "hostssl all all all scram-sha-256\n").unwrap();
    fleet.postgres.resume(&["ssl=on"]);

    let trusting = |mode, file| format!("sslmode={mode}&sslrootcert={}", keys.path(file).display());
    for (host, query) in [
        ("127.0.0.1", String::new()),
        ("127.0.0.1", "sslmode=require&application_name=ours".to_owned()),
        ("127.0.0.1", trusting("verify-full", "ca.crt")),
        ("localhost", trusting("verify-ca", "ca.crt")),
    ] {
        assert_eq!(with(&fleet, host, &query).json(&["runs", "--json"]), json!([]), "{query}");
    }
    for (host, query, refusal) in [
        ("127.0.0.1", "sslmode=disable".to_owned(), "no encryption"),
        ("127.0.0.1", "sslmode=verify-full".to_owned(), "certificate"),
        ("127.0.0.1", trusting("require", "other.crt"), "certificate"),
        ("localhost", trusting("verify-full", "ca.crt"), "certificate"),
        ("127.0.0.1", trusting("verify-full", "none.crt"), "none.crt cannot be read"),
        ("127.0.0.1", "sslmode=always".to_owned(), "verify-full"),
    ] {
        with(&fleet, host, &query).refuses(&["runs"], &[refusal]);
    }
}

#[test]
#[ignore = "needs PostgreSQL and garage"]
fn a_wrong_variable_is_named_and_its_password_is_not() {
    let fleet = Fleet::with_s3();
    let [first] = fleet.machines(json!({}));
    drop(replica(&first));
    let (url, folder) = (fleet.postgres.url(), format!("file://{}", fleet.shared.dir().display()));
    let closed = url.replace(&format!(":{}/", fleet.postgres.port), &format!(":{}/", free_port()));
    for (name, value, words) in [
        ("GLASSBOX_DATABASE_URL", &*url.replace("postgres:", "mysql:"), "postgres://user"),
        ("GLASSBOX_DATABASE_URL", &url.replace(PASSWORD, &format!("{PASSWORD}2")), "password authentication failed"),
        ("GLASSBOX_DATABASE_URL", &closed, "cannot reach"),
        ("GLASSBOX_OBJECT_STORE", "runs", "s3://bucket"),
        ("GLASSBOX_OBJECT_STORE", &folder, "give every replica the same"),
        ("GLASSBOX_OBJECT_STORE", "", "no object store is named"),
        ("AWS_SECRET_ACCESS_KEY", "mistyped", "check the AWS_*"),
    ] {
        let output = fleet.join(Project::new()).with_env(name, value).glassbox(&["migrate"]);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && said.contains(words) && !said.contains(PASSWORD), "{name}={value}: {said}");
    }
    first.refuses(&["backup", "copy"], &["object store"]);
    assert_shows(
        &first.json(&["doctor", "--json"]),
        &["0 runs", &format!("postgres://127.0.0.1:{}", fleet.postgres.port)],
    );
}
