//! The token counter that budgets are enforced with: o200k_base, exact.

/// The text of a special token, such as `<|endoftext|>`, counts as ordinary text.
pub fn count_tokens(text: &str) -> u32 {
    u32::try_from(bpe_openai::o200k_base().count(text)).unwrap_or(u32::MAX)
}

/// Loads the counter now, so that the first count does not wait for it.
pub fn warm_token_counter() {
    bpe_openai::o200k_base();
}
