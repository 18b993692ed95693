use glassbox_plugins::count_tokens;

/// The expected counts are those of the npm package gpt-tokenizer.
#[test]
fn counts_are_those_of_o200k_base() {
    let cases = [
        ("", 0),
        ("hello world", 2),
        ("<|endoftext|> and <|im_start|>", 14),
        (r#"{"status":"FAILED","tests":[{"name":"cart › pays 1234567.89"}]}"#, 21),
        ("TypeError: can't read\r\n\r\n    at f (/a/b.js:1:22)\t \n  ", 20),
        ("日本語のテスト 👩‍👩‍👧 naïve I'LL Привет", 19),
        (&"a".repeat(5000), 625),
        (&(" ".repeat(300) + "x"), 4),
    ];
    for (text, count) in cases {
        assert_eq!(count_tokens(text), count, "{text}");
    }
}
