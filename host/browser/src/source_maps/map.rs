//! One decoded source map, and the comment by which a script names its map.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;
use sourcemap::{DecodedMap, SourceMap};
use std::path::PathBuf;
use url::Url;

/// The largest script or map that is read.
pub const MAX_MAP_BYTES: usize = 64 << 20;

/// Where a map came from, which its relative sources start at. For an inline map that is its script.
#[derive(Clone, PartialEq)]
pub enum Home {
    File(PathBuf),
    Served(Url),
}

/// Line and column count from 0.
pub struct Position {
    source: u32,
    pub line: u32,
    pub column: u32,
    pub name: Option<String>,
}

pub struct Map {
    pub mappings: SourceMap,
    pub home: Home,
}

impl Map {
    pub fn parse(json: &[u8], home: Home) -> Option<Map> {
        let mappings = match sourcemap::decode_slice(json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json)).ok()? {
            DecodedMap::Regular(map) => map,
            DecodedMap::Index(index) => index.flatten().ok()?,
            DecodedMap::Hermes(hermes) => SourceMap::clone(&hermes),
        };
        // Any JSON object decodes, such as a server's "not found".
        (mappings.get_token_count() > 0).then_some(Map { mappings, home })
    }

    /// Without a column, the line's first mapping.
    pub fn look_up(&self, line: u32, column: Option<u32>) -> Option<Position> {
        let on_line = |column| self.mappings.lookup_token(line, column).filter(|token| token.get_dst_line() == line);
        let mut token = on_line(column.unwrap_or(u32::MAX))?;
        while column.is_none()
            && let Some(earlier) = token.get_dst_col().checked_sub(1).and_then(on_line)
        {
            token = earlier;
        }
        token.has_source().then(|| Position {
            source: token.get_src_id(),
            line: token.get_src_line(),
            column: token.get_src_col(),
            name: token.get_name().map(str::to_owned),
        })
    }

    /// With the map's `sourceRoot`; empty if the map does not name it.
    pub fn source(&self, position: &Position) -> &str {
        self.mappings.get_source(position.source).unwrap_or_default()
    }

    pub fn content(&self, position: &Position) -> Option<&str> {
        self.mappings.get_source_contents(position.source)
    }

    pub fn is_ignored(&self, position: &Position) -> bool {
        self.mappings.ignore_list().any(|&source| source == position.source)
    }
}

/// What a `sourceMappingURL` comment or a `SourceMap` header says.
pub enum Link {
    Inline(Vec<u8>),
    Reference(String),
}

impl Link {
    /// The last comment that starts or ends a line counts: a bundler's own code mentions the words in strings.
    pub fn in_script(script: &str) -> Option<Link> {
        script.rmatch_indices("sourceMappingURL=").find_map(|(at, key)| {
            let is_comment = ["//# ", "//@ ", "/*# "].iter().any(|opening| script[..at].ends_with(opening));
            let target = script[at + key.len()..].lines().next()?.trim_end().trim_end_matches("*/").trim_end();
            (is_comment && !target.contains(['"', '\'', '`', ' '])).then(|| Link::parse(target))?
        })
    }

    pub fn parse(target: &str) -> Option<Link> {
        let Some(data) = target.strip_prefix("data:") else {
            return (!target.is_empty()).then(|| Link::Reference(target.to_owned()));
        };
        let (media_type, payload) = data.split_once(',')?;
        Some(Link::Inline(if media_type.ends_with(";base64") {
            STANDARD_NO_PAD.decode(payload.trim_end_matches('=')).ok()?
        } else {
            percent_decode_str(payload).collect()
        }))
    }
}
