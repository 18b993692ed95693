//! What lines, `.env` files and reports teach, and how compared secrets are told apart.

use super::*;

fn as_log(masker: &Masker, text: &str) -> String {
    let mut text = text.to_owned();
    masker.learn_and_mask(&mut text);
    text
}

#[test]
fn a_line_teaches_the_others() {
    for (line, value) in [
        ("loaded password=VALUE", "hunter2"),
        ("loaded password=VALUE", "correct-horse-battery"),
        ("loaded password=VALUE", "sunflower"),
        ("loaded api_key=VALUE", "butterfly"),
        ("db_password: VALUE", "correcthorse"),
        ("connecting (user=ada, password=VALUE)", "sunflower"),
        ("{\"db_password\":\"VALUE\"}", "blue-falcon"),
        ("{&quot;password&quot;:&quot;VALUE&quot;}", "Made77up"),
        ("Generated password for admin: VALUE", "Made77up"),
        ("::add-mask::VALUE", "Made77up"),
        ("{\"apiKey\":\"VALUE\"}", "kq7x41Zp"),
        ("Authorization: Bearer VALUE", "7c9e6679-7425-40de-944b-e07fc1f90ae7"),
        ("redis://:VALUE@cache", "Made77up"),
        ("mysql -pVALUE shop", "Made77up"),
        ("MAPS_KEY=VALUE", "0madeup0madeup0madeup"),
    ] {
        let masker = Masker::default();
        let log = as_log(&masker, &format!("earlier {value}\n{}\nlater {value}.\n", line.replace("VALUE", value)));
        assert_eq!(log, format!("earlier {MARK}\n{}\nlater {MARK}.\n", line.replace("VALUE", MARK)));
        check(&masker, &format!("in another log «{value}»"));
    }
}

#[test]
fn a_line_teaches_what_its_secret_is_an_encoding_of() {
    let masker = Masker::default();
    as_log(&masker, "postgres://app:Made%4077up@db\nAuthorization: Basic YWRhOm1hZGUtdXAtMg==\n");
    check(&masker, "«Made@77up» and «made-up-2»");
}

#[test]
fn a_line_hides_no_words_ids_or_names_of_tests() {
    for (line, value) in [
        ("password=VALUE", "checkout"),
        ("password=VALUE", "password1"),
        ("Wrong password: VALUE", "retrying"),
        ("secret=VALUE", "warehouse"),
        ("postgres://app:VALUE@db/warehouse", "warehouse"),
        ("POSTGRES_USER=warehouse POSTGRES_PASSWORD=VALUE", "warehouse"),
        ("connect(password=VALUE)", "userinput"),
        ("- apiKey: VALUE 'name'", "requires"),
        ("passphrase: VALUE", "BytesOrStr"),
        ("password=VALUE", "saved_assert_hooks"),
        ("password=VALUE", "wrong-password"),
        ("password=VALUE", "2026-01-02"),
        ("access_token=VALUE", "12345678"),
        ("access_token=VALUE", "order-1001"),
        ("access_token=VALUE", "test_checkout_flow_2"),
        ("cookie: cart=VALUE", "7c9e6679-7425-40de-944b-e07fc1f90ae7"),
        ("BUILD_KEY=VALUE", "3f786850e387550fdab836ed7e6dc881de23001b"),
    ] {
        let log = as_log(&Masker::default(), &format!("{}\nid={value} {value}\n", line.replace("VALUE", value)));
        assert_eq!(log, format!("{}\nid={value} {value}\n", line.replace("VALUE", MARK)));
    }
}

#[test]
fn a_word_that_a_line_teaches_stays_in_paths_and_names() {
    let masker = Masker::default();
    as_log(&masker, "password=sunflower\n");
    check(&masker, "«sunflower» /srv/sunflower/a.js sunflower_oil sunflowers test_login[sunflower]");
}

#[test]
fn of_many_tokens_the_first_the_latest_and_the_passwords_are_kept() {
    let masker = Masker::default();
    let token = |number: u64| format!("{:016x}", (number + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    for piece in 0..25 {
        let lines: String = (0..1_000).map(|line| format!("api_key={}\n", token(piece * 1_000 + line))).collect();
        as_log(&masker, &(lines + if piece == 5 { "password=Made77up\n" } else { "" }));
    }
    check(&masker, &format!("«{}» {} «{}» «{}» «Made77up»", token(0), token(5_000), token(15_500), token(24_999)));
}

#[test]
fn an_env_file_teaches_in_every_notation() {
    let file = "# DB_PASSWORD=commented-1\n\nexport API_KEY = made-up-1 # live\nDB_PASSWORD=\"made \\\"up\\\" 2\"\n\
        JWT_SECRET='made#up3'\nSMTP_PASS=made-up-4#x\nBROKEN=\"open\nSIGNING_KEY=\"made-up-5\nmade-up-6\"\n\
        URL=postgres://app:made-up-7@db/shop\nVENDOR=0madeUp0madeUp0madeUp8\nHOST=shop-db-1\nTENANT_ID=0madeUp0madeUp0madeUp9\n\
        MAPS_KEY=Made11up\nSALT=Made12up\nCACHE_KEY=Made13up\nMAIL_TOKEN=your-token-here\nCI_TOKEN: made-up-10";
    let mut secrets = Secrets::default();
    secrets.learn_from_env_file(file, false);
    secrets.learn_from_env_file("DB_PASSWORD=supersecret1\nAPI_KEY=0madeUp0madeUp0madeUp1", true);
    let masked = "«made-up-1» «made \"up\" 2» «made#up3» «made-up-4#x» «made-up-4» «made-up-5» «made-up-6» «made-up-7» \
        «0madeUp0madeUp0madeUp8» «made-up-10» «Made11up» «Made12up» «0madeUp0madeUp0madeUp1»";
    let kept = "Made13up commented-1 shop-db-1 0madeUp0madeUp0madeUp9 your-token-here supersecret1";
    check_all(&secrets.masker(), [masked, kept]);
}

#[test]
fn compared_secrets_are_numbered() {
    let masker = knowing(&["made-up-1", "made-up-2"]);
    let filled = |text: &str, one: &str, two: &str| text.replace('①', one).replace('②', two);
    for text in [
        "assert '①' == '②'\n",
        "'①' !== '②'\n",
        "expected '①' to equal '②'\n",
        "key_test.go:9: got \"①\", want \"②\"\n",
        "token mismatch: header ①, session ②\n",
        "refused: stored ①, given ②\n",
        "expected ① but the request had ②\n",
        "Expecting actual:\n  \"①\"\nto be equal to:\n  \"②\"\n",
        "expected: <①> but was: <②>\n",
        "Expected: \"①\"\nReceived: \"②\"\n",
        "  left: \"①\"\n right: \"②\"\n",
        "  {\n+   token: '①',\n-   token: '②',\n  }\n",
        "-api_key: ①\n+api_key: ②\n",
        "2026-01-02T03:04:05Z E   - ①\n2026-01-02T03:04:05Z E   + ②\n",
    ] {
        let numbered = filled(text, "[redacted#1]", "[redacted#2]");
        assert_eq!(as_log(&masker, &filled(text, "made-up-1", "made-up-2")), numbered);
        assert_eq!(as_log(&masker, &numbered), numbered);
        assert_eq!(as_log(&masker, &filled(text, "made-up-1", "made-up-1")), filled(text, MARK, MARK));
    }
    for text in ["expected 200, got 401: password=① token=②\n", "app - received token=①\napp - received token=②\n"]
    {
        assert_eq!(as_log(&masker, &filled(text, "made-up-1", "made-up-2")), filled(text, MARK, MARK));
    }
}

fn masked(mut secrets: Secrets, mut report: Report) -> (Masker, Report) {
    secrets.learn_from_report(&report);
    secrets.masker().mask_report(&mut report);
    (secrets.masker(), report)
}

#[test]
fn a_compared_secret_has_one_number_in_all_texts_of_a_test() {
    let test = Test {
        message: "Expected: token=made0up1\nReceived: token=made0up2".into(),
        stack: "where made0up2 = load(), with password=made0up3".into(),
        ..Test::default()
    };
    let (_, report) = masked(Secrets::default(), Report { tests: vec![test], ..Report::default() });
    assert_eq!(report.tests[0].message, "Expected: token=[redacted#1]\nReceived: token=[redacted#2]");
    assert_eq!(report.tests[0].stack, "where [redacted#2] = load(), with password=[redacted]");
}

#[test]
fn a_tests_name_stays_unless_it_holds_a_real_secret() {
    let names = [
        "login › rejects password: hunter22",
        "checkout works",
        "signs in with «Made77up»",
        "token=«Made77upMade77up»",
    ];
    let test = |name: &str| Test { name: name.replace(['«', '»'], ""), ..Test::default() };
    let attrs = Attrs::default()
        .with(crate::key::ENVIRONMENT_VARIABLE, "DB_PASSWORD=Made77up")
        .with(crate::key::ENVIRONMENT_VARIABLE, "DB_PASS=checkout");
    let (masker, report) =
        masked(Secrets::default(), Report { tests: names.map(test).into(), attrs, ..Report::default() });
    let shown: Vec<&str> = report.tests.iter().map(|test| test.name.as_str()).collect();
    assert_eq!(shown, [names[0], names[1], "signs in with [redacted]", "token=[redacted]"]);
    assert_eq!(report.attrs, Attrs::default());
    check(&masker, "✖ rejects password: hunter22 (3ms), sent password: «hunter22»");
}

#[test]
fn a_flood_of_tokens_leaves_room_for_a_password() {
    let mut secrets = Secrets::default();
    for number in 0..2_500_u64 {
        secrets
            .learn_from_text(&format!("Authorization: Bearer x7{:016x}", number.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    }
    secrets.learn_from_text(r#"{"user":"ada","password":"blue_Falcon"}"#);
    check(&secrets.masker(), "no such login: ada / «blue_Falcon»");
}
