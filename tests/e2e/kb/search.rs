use super::{entry, ids};
use crate::support::{Project, assert_shows};
use serde_json::{Value, json};

fn shop() -> Project {
    let project = Project::new();
    project.import(&[
        entry("pool", "Checkout times out", "RedisConnectionPool hit max_idle_clients"),
        entry("zh", "支付回调超时导致订单重复", "payCallback 没有幂等"),
        entry("ja", "ログイン画面が表示されない", "セッションの期限切れ"),
        entry("ko", "결제가 두 번 청구됩니다", ""),
        entry("mention", "Release notes are stale", "They still mention the old checkout"),
    ]);
    project
}

#[test]
fn parts_of_names_and_of_sentences_are_found() {
    let project = shop();
    let cases = [
        ("connection pool", "pool"),
        ("maxIdleClients", "pool"),
        ("超时", "zh"),
        ("为什么订单会重复", "zh"),
        ("用户反馈支付超时怎么办", "zh"),
        ("线上支付偶尔超时，请帮忙排查一下", "zh"),
        ("callback", "zh"),
        ("期限", "ja"),
        ("ﾛｸﾞｲﾝ", "ja"),
        ("결제", "ko"),
    ];
    for (query, id) in cases {
        assert_eq!(project.finds(&[query]), [id], "{query}");
    }
    assert_eq!(project.finds(&["checkout"]), ["pool", "mention"], "the problem line weighs more");
}

#[test]
fn an_unrelated_query_finds_nothing() {
    let project = shop();
    for query in [
        "how do I bake the bread",
        "the test fails with an error",
        "数据库迁移",
        "如何给新同事开通打印机并且重复使用墨盒和纸张",
        "clean a swimming pool in winter",
        "!?",
    ] {
        assert_eq!(project.finds(&[query]), [""; 0], "{query}");
    }
}

#[test]
fn a_query_is_never_syntax() {
    let project = shop();
    for query in
        ["\"redis", "redis AND NOT", "rest:redis", "NEAR(redis", "redis*", "^redis", "redis'; --", "{problem}: redis"]
    {
        assert_eq!(project.finds(&["--min-score", "0", "--", query])[0], "pool", "{query}");
    }
}

#[test]
fn a_search_stays_within_its_repository() {
    let project = shop();
    project.import(&[json!({"id": "other", "repo": "bank", "status": "approved", "problem": "Redis is down"})]);
    assert_eq!(project.finds(&["--repo", "Bank", "redis"]), ["other"]);
    assert_eq!(project.finds(&["--repo", "none", "redis"]), [""; 0]);
    assert_eq!(project.finds(&["redis"]), ["other", "pool"]);
}

/// Past 4,000 entries a search no longer scores all that hold a word.
#[test]
fn a_score_means_the_same_in_a_large_store() {
    let project = shop();
    let score = || project.json(&["kb", "search", "--json", "redis pool times out"])[0]["score"].as_f64().unwrap();
    let alone = score();
    let mut rng = fastrand::Rng::with_seed(6);
    let mut word = || String::from_iter(std::iter::repeat_with(|| rng.lowercase()).take(3));
    let filler =
        |number| entry(&format!("f{number}"), &format!("{} worker stalls", word()), &format!("{} {}", word(), word()));
    project.import(&(0..4_500).map(filler).collect::<Vec<_>>());
    assert!((score() - alone).abs() < 0.1, "{alone} became {}", score());
    assert_eq!(project.finds(&["worker stalls"]).len(), 5);
    assert_eq!(project.finds(&["how do I bake bread"]), [""; 0]);
}

#[test]
fn retrieval_is_a_plugins() {
    shop().refuses(&["kb", "search", "--without", "lexical", "redis"], &["no retriever", "lexical"]);
}

#[test]
fn a_search_creates_nothing() {
    let project = Project::new();
    assert_eq!(project.finds(&["redis"]), [""; 0]);
    assert!(!project.base_dir().exists());
}

#[test]
#[ignore = "needs the MCP client"]
fn search_knowledge_keeps_its_budget_and_counts_what_it_shows() {
    let project = Project::new();
    let long =
        |number| entry(&format!("e{number}"), &format!("queue {number} overflows"), &"很长的原因 because ".repeat(900));
    project.import(&(0..30).map(long).collect::<Vec<_>>());
    let mut mcp = project.mcp(&[]);
    let mut shown = 0;
    for (budget, most) in [(Value::Null, 1_500), (json!(100), 100), (json!(400), 400)] {
        let text =
            mcp.text("search_knowledge", json!({"query": "queue 7 overflows", "top_k": 30, "token_budget": budget}));
        assert!(mcp.tokens(&text) <= most, "{text}");
        let reply: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(ids(&reply["entries"])[0], "e7");
        assert_eq!(reply["omitted"]["entries"], 30 - ids(&reply["entries"]).len());
        shown += 1;
    }
    assert_eq!(project.entry("e7")["timesShown"], shown);
    assert_shows(&mcp.call("search_knowledge", json!({"query": "queue", "repo": "shpo"})), &["these have: shop"]);
}
