//! Every key here is made up, and put together from parts so that secret scanners pass this file.

mod learning;

use super::*;
use crate::{Attrs, Event, Location, Report, Test};
use serde_json::{Value, json};

/// In each case the secrets stand between `«` and `»`. Masking the result must change nothing more.
#[track_caller]
fn check_all<'a>(masker: &Masker, cases: impl IntoIterator<Item = &'a str>) {
    let mut differences = String::new();
    for marked in cases {
        let parts = marked.split(['«', '»']).enumerate();
        let expected: String = parts.map(|(index, part)| if index % 2 == 0 { part } else { MARK }).collect();
        for text in [&marked.replace(['«', '»'], ""), &expected] {
            if masker.mask(text) != expected {
                differences += &format!("\nwanted {expected}\n   got {}", masker.mask(text));
            }
        }
    }
    assert!(differences.is_empty(), "{differences}");
}

#[track_caller]
fn check(masker: &Masker, marked: &str) {
    check_all(masker, [marked]);
}

fn knowing(values: &[&str]) -> Masker {
    let mut secrets = Secrets::default();
    values.iter().for_each(|value| secrets.add(value));
    secrets.masker()
}

#[test]
fn named_values_are_masked_in_every_notation() {
    check_all(&Masker::default(), include_str!("cases/masked.txt").lines());
}

#[test]
fn evidence_stays() {
    check_all(&Masker::default(), include_str!("cases/kept.txt").lines());
}

#[test]
fn values_on_a_later_line() {
    let masker = Masker::default();
    check(&masker, "Content-Disposition: form-data; name=\"password\"\r\n\r\n«open sesame»\r\n--b\r\n");
    check(&masker, "Content-Disposition: form-data; name=\"user\"\n\nada\n--b\n");
    check(&masker, "- name: DB_PASSWORD\n  value: «made-up-1»\n- name: DB_HOST\n  value: db\n");
    check(&masker, "password:\nretrying\n");
}

#[test]
fn indented_values() {
    let masker = Masker::default();
    for text in [
        "db:\n  password: |\n    «made up»\n\n    «more»\n  host: db\n",
        "password: !vault |\n  «made0up»\nhost: db\n",
        "- api_key: >-\n    «madeup»\n- name: x\n",
        "web | db:\nweb |   password: |\nweb |     «madeup»\nweb |   host: db\nweb | done\n",
        r#"{"config":"password: |\n  «madeup»\nhost: db","n":1}"#,
        "password:\n  «Made77up»\nhost: db\n",
        "secrets:\n  stripe: «madeup» # live\n  db:\n    file: ./db.txt\napi_keys:\n- «Made77up»\nnext: Made77up\n",
        "secret:\n  secretName: shop-db\n  defaultMode: 420\n",
        "apiVersion: v1\ndata:\n  url: «bWFkZXVw»\nkind: Secret\nmetadata:\n  name: shop\n---\ndata:\n  a: plain\n",
        "if not token:\n    raise Refused2(user)\n",
        "{\n  \"credentials\": {\n    \"user\": \"ada\",\n    \"value\": \"«madeup»\"\n  },\n  \"next\": \"Made77up\"\n}\n",
        "rawHeaders: [\n  'Host',\n  'shop',\n  'X-Api-Key',\n  '«made0up»'\n]\n",
        "path: 'docker',\nspawnargs: [\n  'login',\n  '-p',\n  '«madeup»'\n]\n",
        "password = \"\"\"\n«made up»\n  «more»\"\"\"\nhost = \"db\"\n",
        "web | api_key = '''\nweb | «madeup»\nweb | '''\nweb | done\n",
        "{\n  \"kind\": \"Secret\",\n  \"data\": {\n    \"url\": \"«bWFkZXVw»\"\n  }\n}\n",
        "mysql -h db \\\n  -p«madeup» shop\n",
    ] {
        check(&masker, text);
        let (plain, whole) = (text.replace(['«', '»'], ""), masker.mask(&text.replace(['«', '»'], "")).into_owned());
        for (end, _) in plain.match_indices('\n').filter(|_| !text.contains("kind: Secret")) {
            let (settled, held) = plain.split_at(masker.settled_length(&plain[..=end]));
            assert_eq!(masker.mask(settled) + masker.mask(held), whole, "split after {settled:?}");
        }
    }
}

#[test]
fn a_number_in_json_becomes_a_string() {
    let masker = Masker::default();
    assert_eq!(masker.mask(r#"{"password":123456,"n":1}"#), r#"{"password":"[redacted]","n":1}"#);
    assert_eq!(masker.mask(r#""{\"password\":123456}""#), r#""{\"password\":\"[redacted]\"}""#);
}

#[test]
fn well_known_keys() {
    let filler = "Made0Up1".repeat(5);
    for prefix in [
        ["gh", "p_"],
        ["github", "_pat_"],
        ["gl", "pat-"],
        ["xo", "xb-"],
        ["sk_", "live_"],
        ["sk-", "proj-"],
        ["sk-", "ant-api03-"],
        ["AI", "za"],
        ["np", "m_"],
        ["wh", "sec_"],
        ["h", "f_"],
        ["hv", "s."],
        ["dp.", "pt."],
        ["gl", "c_"],
        ["lin", "_api_"],
        ["dckr", "_pat_"],
        ["sha256", "~"],
    ] {
        // Wherever it lies in the blocks of the search.
        for indent in 0..70 {
            check(&Masker::default(), &format!("{:indent$}sent «{}{filler}».", "", prefix.concat()));
        }
        check(&Masker::default(), &format!(r"a%20«{0}{filler}» b\n«{0}{filler}» /v1/«{0}{filler}»", prefix.concat()));
    }
    check(&Masker::default(), &format!("sent «{}-us12» to shop-us1", "0a1b".repeat(8)));
    check(&Masker::default(), &format!("id «{}{}» refused", "AK", "IAMADEUPMADEUP0000"));
    check(&Masker::default(), &format!(r"jwt\n«{0}J{filler}.{0}J{filler}.{filler}» expired", "ey"));
    check(&Masker::default(), &format!("/bot1000000001:«AA{}»/sendMessage", &filler[..33]));
    check(&Masker::default(), &format!("POST https://hooks.{}/services/«T0/B0/{filler}» 404", "slack.com"));
}

fn private_key(prefix: &str, line_break: &str) -> String {
    let label = ["RSA PRIVATE", "KEY-----"].join(" ");
    let body = format!("«{}»", "Made+Up/".repeat(8));
    [&format!("-----BEGIN {label}"), &body, &body, "«bWFkZQ==»", &format!("-----END {label}")]
        .map(|line| format!("{prefix}{line}{line_break}"))
        .concat()
}

#[test]
fn private_keys_keep_their_lines() {
    let masker = Masker::default();
    check(&masker, &private_key("", "\n"));
    check(&masker, &private_key("2026-01-02T03:04:05Z web | ", "\r\n"));
    check(&masker, &format!(r#"{{"pem":"{}","next":1}}"#, private_key("", r"\n")));
    check(&masker, &format!(r#"{{"private_key":"«{}»"}}"#, private_key("", r"\n").replace(['«', '»'], "")));
    let cut_off: String = private_key("", "\n").split_inclusive('\n').take(3).collect();
    check(&masker, &format!("{cut_off}ERROR cannot read the key\n"));
}

#[test]
fn a_stream_is_settled_up_to_an_unfinished_secret() {
    let masker = Masker::default();
    let key = private_key("", "\n");
    let begun: String = key.split_inclusive('\n').take(2).collect();
    assert_eq!(masker.settled_length(&format!("one\n{begun}")), 4);
    assert_eq!(masker.settled_length(&key), key.len());
    assert_eq!(masker.settled_length("one\nContent-Disposition: form-data; name=\"password\"\n\n"), 4);
    assert_eq!(masker.settled_length("one\ntwo\n"), 8);
}

#[test]
fn known_values_are_masked_in_their_encodings() {
    let lines = r#"raw «p@ss "w/rd" é1» here
/in?next=«p%40ss%20%22w%2Frd%22%20%C3%A91»&x=1
a=«p%40ss+%22w%2Frd%22+%C3%A91»&x=1
{"said":"«p@ss \"w/rd\" é1»"}
{"said":"«p@ss \"w/rd\" \u00e91»"}
"{\"said\":\"«p@ss \\\"w/rd\\\" é1»\"}"
sent YWRhOm«1hZGUtdXAtND»I=
xx«made-up-42»yy
typed «swordfish», twice
at /srv/swordfish/main.js
assert '«0made1up2mad»...«4up5made6up7»' == 'x'
0made1up2mad is not cut"#;
    check_all(
        &knowing(&["0made1up2made3up4made4up5made6up7", r#"p@ss "w/rd" é1"#, "made-up-42", "swordfish"]),
        lines.lines(),
    );
}

#[test]
fn common_words_are_masked_only_as_a_secrets_value() {
    let lines = r#"1 test failed: admin cannot reach postgres, wrong password
postgres://postgres:«postgres»@db/test
{"user":"admin","password":"«admin»"}
POSTGRES_PASSWORD=«password»
{"password":"«wrong»"}
login with token: «test» refused
getByLabel('Password').fill('«admin»')
[textbox "Password" [value=«admin»]]
fields ["token", "password"]
{"order":87654321,"typed":"«87654321»"}"#;
    check_all(&knowing(&["test", "postgres", "password", "admin", "wrong", "1", "87654321"]), lines.lines());
}

#[test]
fn variables_teach_by_name_and_by_content() {
    let mut secrets = Secrets::default();
    for (name, value) in [
        ("PAYMENT_API_KEY", "made-up-1"),
        ("GPG_PASSPHRASE", "this is mine"),
        ("DATABASE_URL", "postgres://app:made%2Dup%2D2@db/shop"),
        ("MAPS_KEY", "0madeup0madeup0madeup"),
        ("PWD", "/home/ada/shop2"),
        ("PWD", "/ci7/shop@2/checkout"),
        ("OLDPWD", "/home/ada/shop3"),
        ("SIGNING_KEY", "/MadeUp/0madeUP0MADEup"),
        ("SSH_AUTH_SOCK", "/tmp/agent.1234"),
        ("GIT_AUTHOR_NAME", "Ada Example 1"),
        ("TOKEN_TTL", "3600seconds"),
        ("DB_PASSWORD_FILE", "/run/db1"),
    ] {
        secrets.learn_from_env(name, value);
    }
    let text = "«this is mine» «made-up-1» «made-up-2» «0madeup0madeup0madeup» /home/ada/shop2 /ci7/shop@2/checkout /home/ada/shop3 «/MadeUp/0madeUP0MADEup» /tmp/agent.1234 Ada Example 1 3600seconds /run/db1";
    check(&secrets.masker(), text);
}

#[test]
fn a_report_teaches_its_secrets_and_loses_them() {
    let attrs = Attrs::default()
        .with("url", "http://shop/in?api_key=made-up-1")
        .with("request-header", "authorization: Basic YWRhOm1hZGUtdXAtMg==")
        .with("request-header", "cookie: sid=made-up-3; zone=Europe-Oslo1")
        .with("request-body", r#"{"password":"made-up-4"}"#)
        .with("secret", "made-up-5");
    let said = "made-up-1 made-up-2 made-up-3 made-up-4 made-up-5 made-up-6";
    let location = Some(Location { file: said.into(), ..Location::default() });
    let mut report = Report {
        tests: vec![Test { name: said.into(), message: said.into(), stack: said.into(), location, ..Test::default() }],
        events: vec![Event {
            kind: "network".into(),
            text: r#"{"token":"made-up-6"}"#.into(),
            attrs,
            ..Event::default()
        }],
        warnings: vec![format!("{said} Europe-Oslo1")],
        attrs: Attrs::default().with("note", said),
    };
    let mut secrets = Secrets::default();
    secrets.learn_from_report(&report);
    secrets.masker().mask_report(&mut report);
    let stored = serde_json::to_string(&report).unwrap();
    assert!(!stored.contains("made-up") && !stored.contains("YWRh"), "{stored}");
    assert!(report.warnings[0].ends_with("Europe-Oslo1"));
    assert!(!report.events[0].attrs.has("secret"));
}

/// Text made of the pieces that the rules react to.
fn jumble(random: &mut fastrand::Rng) -> String {
    const PIECES: &[&str] = &[
        "password",
        "token",
        "Authorization",
        "cookie",
        "--secret",
        "Bearer ",
        "Basic ",
        "Digest ",
        "=",
        ": ",
        ":",
        " ",
        "\"",
        "'",
        "\\",
        ",",
        ";",
        "&",
        "[",
        "]",
        "{",
        "}",
        "(",
        ")",
        "<",
        ">",
        "</",
        "://",
        "@",
        "/",
        "\n",
        "é",
        "made-up-42",
        "value",
        "12345",
        "x",
        "a=b",
        "%3D",
        "@tcp(",
        "\t",
        ".",
        "secrets",
        "auth",
        "mysql -p",
        "docker login -p ",
        "<input type=password value=",
        ": |\n  ",
        ":\n  ",
        "Made77up",
        "name",
        " == ",
        "&quot;",
        "&quot;password&quot;:&quot;",
        "%22token%22%3A%22",
    ];
    (0..random.usize(1..12)).map(|_| PIECES[random.usize(..PIECES.len())]).collect()
}

fn jumbled_json(random: &mut fastrand::Rng, depth: u32) -> Value {
    match random.u32(..if depth == 0 { 2 } else { 6 }) {
        0 => json!(random.u32(..)),
        1 | 2 => json!(jumble(random)),
        3 => json!([jumbled_json(random, depth - 1), jumbled_json(random, depth - 1)]),
        4 => json!(jumbled_json(random, depth - 1).to_string()),
        _ => {
            let key = random.choice(["password", "cookie", "authorization", "secrets", "name", "note"]).unwrap();
            json!({ key: jumbled_json(random, depth - 1), jumble(random): jumbled_json(random, depth - 1) })
        }
    }
}

#[test]
fn any_text_keeps_its_lines_and_is_masked_once_and_for_all() {
    let masker = knowing(&["made-up-42", "x"]);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text = jumble(&mut random);
        let masked = masker.mask(&text);
        assert_eq!(masked.matches('\n').count(), text.matches('\n').count(), "{text:?}");
        assert_eq!(masker.mask(&masked), masked, "{text:?}");
        assert!(!masked.contains("made-up-42"), "{text:?}");
    }
}

#[test]
fn any_json_stays_valid() {
    let masker = knowing(&["made-up-42", "x"]);
    let mut random = fastrand::Rng::with_seed(2);
    for round in 0..10_000 {
        let value = jumbled_json(&mut random, 3);
        let text = if round % 2 == 0 { format!("{value}") } else { format!("{value:#}") };
        let masked = masker.mask(&text);
        assert!(serde_json::from_str::<Value>(&masked).is_ok(), "{text}\n{masked}");
    }
}

#[test]
fn colour_codes_hide_no_secret() {
    let mut secrets = Secrets::default();
    secrets.add("made-up-Key-55821");
    let text = "\x1b[31mERROR\x1b[0m x\n\x1b[3mapi_key\x1b[0m\x1b[2m=\x1b[0mq8Zr41xW0c\nsent made-up-\x1b[1mKey-55821";
    assert_eq!(secrets.masker().mask(text), "\x1b[31mERROR\x1b[0m x\napi_key=[redacted]\nsent [redacted]");
    assert_eq!(secrets.masker().mask("{ password: \x1b[32m'madeup'\x1b[39m }"), "{ password: '[redacted]' }");
    assert_eq!(secrets.masker().mask("\x1b[36mpassword=\x1b[0mmadeup user=ada"), "password=[redacted] user=ada");
}
