use super::count_tokens;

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

#[test]
fn any_text_counts_as_tiktoken_counts_it() {
    let reference = tiktoken_rs::o200k_base().unwrap();
    let source = include_str!("mod.rs");
    let mut parts: Vec<&str> = source.split_inclusive(' ').collect();
    let awkward = [
        " ",
        "  ",
        "\t",
        "\n",
        "\r\n",
        "\u{a0}",
        "\u{3000}",
        "\u{85}",
        "/",
        "'s",
        "'LL",
        "12345",
        "٣",
        "===",
        "aaaa",
        "HTTPServer",
        "支付失败",
        "テスト",
        "결제",
        "Ошибка",
        "e\u{301}",
        "ǅ",
        "👩‍💻",
        "\0",
        "\\n",
        "<|endoftext|>",
    ];
    parts.extend(awkward.iter().cycle().take(parts.len()));
    let mut rng = fastrand::Rng::with_seed(200);
    for _ in 0..3000 {
        let mut text = String::new();
        for _ in 0..rng.usize(..12) {
            match rng.u8(..12) {
                0 => text.push(rng.char(..)),
                1 => text.extend(std::iter::repeat_with(|| rng.lowercase()).take(40)),
                2 => text += &parts[rng.usize(..parts.len())].repeat(rng.usize(..40)),
                _ => text += parts[rng.usize(..parts.len())],
            }
        }
        assert_eq!(count_tokens(&text) as usize, reference.count_ordinary(&text), "{text:?}");
    }
}
