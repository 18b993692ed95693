//! `oci://HOST/NAME[:TAG][@sha256:DIGEST]`

use oci_client::Reference;

/// Unlike in an image's name, the first part is always the host: `oci://registry/tool` is not on Docker Hub.
pub fn parse(text: &str) -> Option<Reference> {
    let (scheme, rest) = text.split_once("://")?;
    let (host, rest) = rest.split_once('/')?;
    let (name, version) = rest.split_at(rest.find([':', '@']).unwrap_or(rest.len()));
    let parsed: Reference = format!("localhost/{}{version}", name.to_ascii_lowercase()).parse().ok()?;
    let is_host = !host.is_empty() && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-:[]".contains(&byte));
    if !scheme.eq_ignore_ascii_case("oci") || !is_host {
        return None;
    }
    let (host, name) = (host.to_ascii_lowercase(), parsed.repository().to_owned());
    Some(match parsed.digest() {
        Some(digest) => Reference::with_digest(host, name, digest.to_ascii_lowercase()),
        None => Reference::with_tag(host, name, parsed.tag()?.to_owned()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str) -> Option<String> {
        parse(text).map(|reference| reference.whole())
    }

    #[test]
    fn a_reference_has_a_tag_or_a_digest() {
        assert_eq!(check("oci://localhost:5000/Acme/tail").unwrap(), "localhost:5000/acme/tail:latest");
        assert_eq!(check("oci://registry/tail:V1").unwrap(), "registry/tail:V1");
        let digest = format!("sha256:{}", "a".repeat(64));
        assert_eq!(check(&format!("oci://[::1]/tail:V1@{digest}")).unwrap(), format!("[::1]/tail@{digest}"));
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
