//! `oci://HOST/NAME[:TAG][@sha256:DIGEST]`

use crate::{Error, Result};
use url::Url;

#[derive(Debug, PartialEq, Eq)]
pub struct Reference {
    pub registry: String,
    pub repository: String,
    pub tag: String,
    /// Of the manifest, in hex. It goes before the tag.
    pub digest: Option<String>,
}

impl Reference {
    pub fn parse(text: &str) -> Result<Reference> {
        parse(text).ok_or_else(|| Error::BadReference(text.to_owned()))
    }

    pub fn url(&self, scheme: &str, path: &str) -> Result<Url> {
        let host = if self.registry == "docker.io" { "registry-1.docker.io" } else { &self.registry };
        Url::parse(&format!("{scheme}://{host}/v2/{path}")).map_err(|_| Error::BadReference(self.registry.clone()))
    }
}

fn parse(text: &str) -> Option<Reference> {
    let (registry, rest) = text.get(..6)?.eq_ignore_ascii_case("oci://").then(|| text[6..].split_once('/'))??;
    let (rest, digest) = match rest.split_once('@') {
        Some((rest, digest)) => (rest, Some(hex_of(digest)?)),
        None => (rest, None),
    };
    let (repository, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
    let is_word = |word: &str, extra: &[u8]| {
        word.starts_with(|c| c != '.') && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || extra.contains(&byte))
    };
    let is_sound = is_word(registry, b".-:[]") && repository.split('/').chain([tag]).all(|word| is_word(word, b"._-"));
    let (registry, repository) = (registry.to_ascii_lowercase(), repository.to_ascii_lowercase());
    is_sound.then(|| Reference { registry, repository, tag: tag.to_owned(), digest })
}

/// The digits of `sha256:DIGITS`.
pub fn hex_of(digest: &str) -> Option<String> {
    let digits = digest.strip_prefix("sha256:")?;
    (digits.len() == 64 && digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then(|| digits.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str) -> Option<String> {
        parse(text)
            .map(|r| format!("{} {} {} {}", r.registry, r.repository, r.tag, r.digest.map_or(0, |hex| hex.len())))
    }

    #[test]
    fn a_reference_has_a_tag_or_a_digest() {
        assert_eq!(check("oci://localhost:5000/Acme/tail").unwrap(), "localhost:5000 acme/tail latest 0");
        assert_eq!(check(&format!("oci://[::1]/tail:V1@sha256:{}", "a".repeat(64))).unwrap(), "[::1] tail V1 64");
    }

    #[test]
    fn nothing_else_gets_into_a_url() {
        for text in
            ["oci://h", "oci://h/", "oci://h/a/../b", "oci://u@h/a", "oci://h/a?x", "oci://h/a:", "oci://h/a@sha256:0"]
        {
            assert_eq!(check(text), None, "{text}");
        }
    }
}
