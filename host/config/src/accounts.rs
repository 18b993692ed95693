//! The providers known by name: where each is served, and which variables hold its key.

struct Account {
    /// The usual one first.
    names: &'static [&'static str],
    address: &'static str,
    variables: &'static [&'static str],
}

const fn account(names: &'static [&str], address: &'static str, variables: &'static [&str]) -> Account {
    Account { names, address, variables }
}

const ACCOUNTS: &[Account] = &[
    account(&["anthropic"], "https://api.anthropic.com/v1", &["ANTHROPIC_API_KEY"]),
    account(&["openai"], "https://api.openai.com/v1", &["OPENAI_API_KEY"]),
    account(
        &["gemini", "google"],
        "https://generativelanguage.googleapis.com/v1beta",
        &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
    ),
    account(&["openrouter"], "https://openrouter.ai/api/v1", &["OPENROUTER_API_KEY"]),
    account(&["deepseek"], "https://api.deepseek.com/v1", &["DEEPSEEK_API_KEY"]),
    account(&["groq"], "https://api.groq.com/openai/v1", &["GROQ_API_KEY"]),
    account(&["xai"], "https://api.x.ai/v1", &["XAI_API_KEY"]),
    account(&["mistral"], "https://api.mistral.ai/v1", &["MISTRAL_API_KEY"]),
    account(&["cerebras"], "https://api.cerebras.ai/v1", &["CEREBRAS_API_KEY"]),
    account(&["zai"], "https://api.z.ai/api/paas/v4", &["ZAI_API_KEY"]),
    account(&["moonshot", "kimi"], "https://api.moonshot.ai/v1", &["MOONSHOT_API_KEY", "KIMI_API_KEY"]),
    account(&["minimax"], "https://api.minimax.io/v1", &["MINIMAX_API_KEY"]),
    account(
        &["qwen", "dashscope"],
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        &["DASHSCOPE_API_KEY", "QWEN_API_KEY"],
    ),
    account(&["ollama"], "http://localhost:11434/v1", &["OLLAMA_API_KEY"]),
    account(&["llama.cpp", "llamacpp", "llama-cpp"], "http://localhost:8080/v1", &["LLAMA_API_KEY"]),
];

fn find(provider: &str) -> Option<&'static Account> {
    ACCOUNTS.iter().find(|account| account.names.iter().any(|name| name.eq_ignore_ascii_case(provider.trim())))
}

/// The same for all names of a provider, in any letter case.
pub fn usual_name(provider: &str) -> String {
    find(provider).map_or_else(|| provider.trim().to_lowercase(), |account| account.names[0].to_owned())
}

pub fn usual_address(provider: &str) -> Option<&'static str> {
    Some(find(provider)?.address)
}

/// The variables that may hold the key: `NAME_API_KEY` for a provider of the user's own.
pub fn key_variables(provider: &str) -> Vec<String> {
    match find(provider) {
        Some(account) => account.variables.iter().map(ToString::to_string).collect(),
        None => vec![provider.trim().to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_") + "_API_KEY"],
    }
}
