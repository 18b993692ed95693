use crate::{Config, Home, KeySource, Mode, Network, Repo, Secret};
use serde_json::json;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use tempfile::TempDir;

const TYPED: &str = r#"{
  // Ours since March.
  "version": 1,
  "team": "payments",
  "repos": [{
    "name": "billing", "url": "git@example.com:team/billing.git", "owner": "ops",
    "permissions": { "mode": "read-write", "network": "allow-known" }, // on purpose
  }],
  "knowledge": { "retrieval": { "topK": 7 } }
}
"#;

fn home_with(config: impl AsRef<[u8]>) -> (TempDir, Home) {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::new(folder.path());
    fs::write(home.config_path(), config).unwrap();
    (folder, home)
}

fn read(config: impl AsRef<[u8]>) -> Result<Config, String> {
    home_with(config).1.load().map(|config| (*config).clone()).map_err(|error| error.to_string())
}

#[test]
fn a_config_reads_the_same_however_it_was_saved() {
    let clean = read(TYPED).unwrap();
    let permissions = &clean.repos[0].permissions;
    assert_eq!((permissions.mode, permissions.network), (Mode::ReadWrite, Network::AllowKnown));
    assert_eq!((clean.knowledge.retrieval.top_k, clean.knowledge.retrieval.min_score), (7, 0.1));

    let windows = format!("\u{feff}{}", TYPED.replace('\n', "\r\n\r\n"));
    assert_eq!(read(&windows).unwrap(), clean);
    assert_eq!(read(Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes))).unwrap(), clean);
    let loose =
        TYPED.replace("\"topK\": 7", "\"top_k\": \"7\", \"minScore\": null").replace("read-write", "Read_Write");
    assert_eq!(read(loose).unwrap(), clean);
    assert_eq!(read(TYPED.replace("\"topK\": 7", "\"topK\": 7.0")).unwrap(), clean);
}

#[test]
fn a_bad_config_is_refused_with_its_field() {
    let of_repo = |field: &str, value: &str| {
        let mut repo = json!({"name": "a", "url": "https://example.com/a.git"});
        repo[field] = value.into();
        (json!({"repos": [repo]}).to_string(), format!("repos[0].{field}: "))
    };
    let plain = |config: &str, problem: &str| (config.to_owned(), problem.to_owned());
    let permitting = |permissions: serde_json::Value, problem: &str| {
        plain(&json!({"repos": [{"name": "a", "workdir": "a", "permissions": permissions}]}).to_string(), problem)
    };
    for (config, problem) in [
        plain("{\n\"version\": }", "line 2"),
        plain("[]", "a config is a JSON object"),
        plain(r#"{"version": 2}"#, "upgrade it"),
        plain(r#"{"knowledge": {"retrieval": {"minScore": 3}}}"#, "knowledge.retrieval.minScore: "),
        plain(r#"{"knowledge": {"retrieval": {"topK": 1, "top_k": 2}}}"#, "given twice"),
        plain(r#"{"server": {"port": 80.5}}"#, "server.port: give a whole number"),
        plain(r#"{"knowledge": {"autoExtract": "no"}}"#, "knowledge.autoExtract: give true or false"),
        permitting(json!({"limits": {"diskMb": 0}}), "limits.diskMb: give a number above 0"),
        permitting(json!({"limits": {"memory_MB": "2G"}}), "limits.memoryMb: give a whole number"),
        permitting(json!({"hide": ["../a"]}), "hide[0]: "),
        permitting(json!({"hide": [".env", "*.pem"]}), "hide[1]: "),
        of_repo("name", "../a"),
        of_repo("url", "--upload-pack=x"),
        of_repo("url", "ext::sh -c x"),
        of_repo("url", "ssh://-oProxyCommand=x/a"),
        of_repo("branch", "-f"),
    ] {
        let error = read(&config).unwrap_err();
        assert!(error.contains(&problem), "{config}: {error}");
    }
}

#[test]
fn an_edit_keeps_comments_and_unknown_fields() {
    let (_folder, home) = home_with(TYPED);
    home.update(|config| {
        config.knowledge.retrieval.top_k = 9;
        config.repos.push(Repo { name: "shop".into(), workdir: Some("shop".into()), ..Repo::default() });
        Ok(())
    })
    .unwrap();
    let text = fs::read_to_string(home.config_path()).unwrap();
    for kept in ["// Ours since March.", "// on purpose", "\"topK\": 9", "\"shop\""] {
        assert!(text.contains(kept), "{kept} is not in {text}");
    }
    assert_eq!(home.unknown_fields().unwrap(), ["team", "repos[0].owner"]);
}

#[test]
fn a_refused_edit_writes_nothing() {
    let (_folder, home) = home_with(TYPED);
    let twice = home.update(|config| {
        config.repos.push(Repo { name: "Billing".into(), ..config.repos[0].clone() });
        Ok(())
    });
    assert!(twice.unwrap_err().to_string().contains("another repository is called"));
    assert_eq!(fs::read_to_string(home.config_path()).unwrap(), TYPED);
}

#[test]
fn a_running_program_keeps_the_last_good_config() {
    let (_folder, home) = home_with(TYPED);
    let good = home.config().unwrap();
    fs::write(home.config_path(), "{").unwrap();
    assert_eq!(home.config().unwrap(), good);
    assert!(home.load().is_err());
}

#[test]
fn keys_are_stored_privately_beside_other_entries() {
    let (folder, home) = home_with("{}");
    fs::write(home.auth_path(), r#"{"OpenAI": " sk-bare ", "other": {"type": "oauth"}}"#).unwrap();
    home.set_key("Anthropic", &Secret::new("sk-ant\n"), &[]).unwrap();

    let key = |provider| home.key(provider).unwrap().map(|key| (key.secret.expose().to_owned(), key.source));
    assert_eq!(key("openai"), Some(("sk-bare".into(), KeySource::File)));
    assert_eq!(key("anthropic"), Some(("sk-ant".into(), KeySource::File)));
    assert_eq!(key("other"), None);
    assert_eq!(fs::metadata(home.auth_path()).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(fs::read_to_string(folder.path().join(".gitignore")).unwrap(), "/auth.json\n");

    assert!(home.remove_key("openai").unwrap());
    assert_eq!(key("openai"), None);
    assert!(fs::read_to_string(home.auth_path()).unwrap().contains("oauth"));
}

#[test]
fn a_token_in_a_url_is_a_secret_and_not_part_of_the_remote() {
    let (_folder, home) = home_with(r#"{"repos": [{"name": "a", "url": "https://ci:s3%2Fcret@example.com/a.git"}]}"#);
    assert_eq!(home.config().unwrap().repos[0].remote().unwrap().url, "https://example.com/a.git");
    assert_eq!(home.secrets().unwrap(), [Secret::new("s3/cret")]);
}

#[test]
fn the_masker_follows_the_stored_secrets() {
    let (_folder, home) = home_with(r#"{"server": {"authToken": "plum-walrus-81"}}"#);
    let masked = || home.masker().unwrap().mask("saw plum-walrus-81 and pear-otter-27").into_owned();
    assert_eq!(masked(), "saw [redacted] and pear-otter-27");
    home.set_key("openai", &Secret::new("pear-otter-27"), &[]).unwrap();
    assert_eq!(masked(), "saw [redacted] and [redacted]");
}
