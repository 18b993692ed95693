//! `deploy/chart`, installed.

use super::jobs::shop;
use super::{Namespace, WITH_GLASSBOX, feed, pod, printed, tool};
use crate::support::{assert_hides, assert_shows, merged, repository};
use serde_json::{Value, json};
use std::process::{Command, Output};

/// It must survive being put into JSON by a shell.
const TOKEN: &str = r#"a-token-with-"&\-in-it"#;

fn helm(namespace: &Namespace, args: &[&str], values: Value) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    let image = json!({"repository": "localhost/glassbox", "tag": "1"});
    std::fs::write(file.path(), merged(json!({"image": image}), values).to_string()).unwrap();
    let mut helm = tool("helm");
    helm.args(args).arg("glassbox").arg(repository("deploy/chart")).args(["--namespace", &namespace.0, "--values"]);
    helm.arg(file.path()).output().unwrap()
}

#[test]
#[ignore = "needs a Kubernetes cluster and Helm"]
fn the_chart_installs_and_diagnoses_through_a_job_with_its_own_rights() {
    let (own, watched) = (Namespace::restricted(), Namespace::new());
    let jobs = Namespace(format!("{}-glassbox-jobs", own.0));
    watched.start(&pod("api", &[("app", "while :; do echo ERROR the queue is full; sleep 0.2; done")]));
    let volume = json!({
        "capacity": {"storage": "20Gi"},
        "accessModes": ["ReadWriteOnce"],
        "claimRef": {"namespace": own.0, "name": "glassbox"},
        "hostPath": {"path": "/var/lib/volume"},
    });
    own.create(&json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": own.0}, "spec": volume}));
    own.kubectl(&["create", "secret", "generic", "mine", &format!("--from-literal=authToken={TOKEN}\n")]);
    let (allowed, forbidden) = (format!("{}/api", watched.0), format!("{}/glassbox", own.0));
    let (job, permissions) = (json!({"image": WITH_GLASSBOX}), json!({"pods": [allowed, forbidden]}));
    let repo = json!({"name": "app", "workdir": "repos/app", "job": job, "permissions": permissions});
    let values = json!({
        "auth": {"existingSecret": "mine"},
        "config": {"repos": [repo]},
        "jobs": {"openNetwork": true},
        "podLogs": {"namespaces": [watched.0]},
    });
    printed(helm(&own, &["install", "--wait", "--timeout=240s"], values));

    let inside =
        |args: &[&str]| own.command(&[&["exec", "-i", "deployment/glassbox", "-c", "glassbox", "--"], args].concat());
    let unpack = |folder: &str, tar: &mut Command| {
        let line = format!("mkdir -p {folder} && tar -C {folder} -x");
        feed(&mut inside(&["sh", "-c", &line]), &tar.output().unwrap().stdout)
    };
    let project = shop();
    project.write("glassbox.toml", "[run]\nexamine_ms = 200000");
    unpack("/data/repos/app", project.program("tar").args(["-c", "."]));

    let run = |request: Value| -> Value {
        let request = merged(json!({"repo": "app", "waitMs": 0}), request);
        let (token, body) = (format!("--header=Authorization: Bearer {TOKEN}"), format!("--post-data={request}"));
        let mut post = inside(&["wget", "-qO-", &token, "--header=Content-Type: application/json", &body]);
        serde_json::from_str(&feed(post.arg("http://127.0.0.1:8787/api/runs"), b"")).unwrap()
    };
    assert_shows(&run(json!({"command": "pytest test_pricing.py"})), &["rate_for(country='de') → 1"]);
    let reply = run(json!({"command": "sleep 1; false", "pods": [allowed, forbidden]}));
    assert_shows(&reply, &["the queue is full", "is forbidden"]);
    assert_hides(&reply, &["incomplete", "the events of"]);
    jobs.await_no_job();
    assert!(!own.kubectl(&["logs", "deployment/glassbox"]).contains("was not deleted"));

    let account = format!("--as=system:serviceaccount:{}:glassbox", own.0);
    let can = |namespace: &Namespace, what: &[&str]| {
        namespace.command(&[&["auth", "can-i", &account], what].concat()).output().unwrap().status.success()
    };
    assert!(can(&jobs, &["patch", "jobs"]));
    for namespace in [&own, &watched, &jobs] {
        assert!(!can(namespace, &["get", "secrets"]) && !can(namespace, &["delete", "networkpolicies"]));
    }
    for namespace in [&own, &watched] {
        assert!(!can(namespace, &["create", "jobs"]) && !can(namespace, &["get", "pods", "--subresource=exec"]));
    }
    // The next test of this cluster gets the same folder.
    feed(&mut inside(&["sh", "-c", "rm -rf /data/*"]), b"");
}

#[test]
#[ignore = "needs a Kubernetes cluster and Helm"]
fn several_replicas_need_a_shared_store_and_keep_no_volume() {
    let namespace = Namespace::restricted();
    let refuses = |values: Value, words: &str| {
        let output = helm(&namespace, &["template"], values);
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
    };
    refuses(json!({"replicas": 3}), "GLASSBOX_DATABASE_URL");
    refuses(json!({"jobs": {"namespace": namespace.0}}), "the release's own");
    refuses(json!({"image": {}}), "image.repository");

    let jobs = Namespace(format!("{}-glassbox-jobs", namespace.0));
    let rule = json!({"to": [{"namespaceSelector": {"matchLabels": {"stage": "test"}}}]});
    let values = json!({
        "replicas": 3,
        "fleet": {"secret": "fleet", "caSecret": "authorities"},
        "jobs": {"quota": {"pods": 4}, "egress": {"app": [rule]}},
    });
    let token = || {
        printed(helm(&namespace, &["upgrade", "--install"], values.clone()));
        namespace.kubectl(&["get", "secret", "glassbox-token", "--output=jsonpath={.data.authToken}"])
    };
    let first = token();
    assert!(first.len() >= 40 && token() == first, "an upgrade has changed the token");
    let spec = namespace.list("deployments").remove(0)["spec"].take();
    assert_eq!(spec["template"]["spec"]["volumes"][0], json!({"emptyDir": {}, "name": "data"}));
    assert_shows(&spec, &["GLASSBOX_DATABASE_URL fleet", "GLASSBOX_OBJECT_STORE fleet", "SSL_CERT_DIR", "/readyz"]);
    assert!(namespace.list("persistentvolumeclaims").is_empty());
    assert_eq!(jobs.list("networkpolicies")[0]["spec"]["egress"], json!([rule]));
    assert_eq!(jobs.list("quota")[0]["spec"]["hard"]["pods"], "4");
}
