//! The two forms that a component comes in: the bytes of a `.wasm` file, or packed into the binary.

use crate::exports::export_names;
use crate::{Fault, sha256_of};
use std::borrow::Cow;
use std::io;
use std::sync::OnceLock;
use wasmparser::Parser;
use zstd::bulk::Decompressor;
use zstd::dict::DecoderDictionary;

#[derive(Clone, Copy)]
pub enum Contents<'a> {
    Wasm(&'a [u8]),
    Packed(&'static Packed),
}

/// What the build of the binary has made of a component.
pub struct Packed {
    pub sha256: &'static str,
    pub exports: &'static [&'static str],
    /// For a processor that cannot run `code`.
    pub wasm: Compressed,
    /// As wasmtime serializes it. A binary that was cross-compiled has none.
    pub code: Option<Compressed>,
}

pub struct Compressed {
    pub dictionary: &'static Dictionary,
    pub frame: &'static [u8],
    pub length: usize,
}

/// A Zstandard dictionary, itself compressed until its first use.
pub struct Dictionary {
    frame: &'static [u8],
    length: usize,
    prepared: OnceLock<io::Result<DecoderDictionary<'static>>>,
}

impl Dictionary {
    pub const fn new(frame: &'static [u8], length: usize) -> Dictionary {
        Dictionary { frame, length, prepared: OnceLock::new() }
    }

    fn prepared(&self) -> io::Result<&DecoderDictionary<'static>> {
        let prepare = || Ok(DecoderDictionary::copy(&zstd::bulk::decompress(self.frame, self.length)?));
        self.prepared.get_or_init(prepare).as_ref().map_err(|error| io::Error::other(error.to_string()))
    }
}

impl Compressed {
    pub(crate) fn decompress(&self) -> io::Result<Vec<u8>> {
        Decompressor::with_prepared_dictionary(self.dictionary.prepared()?)?.decompress(self.frame, self.length)
    }
}

impl<'a> Contents<'a> {
    pub(crate) fn wasm(self) -> io::Result<Cow<'a, [u8]>> {
        match self {
            Contents::Wasm(wasm) => Ok(wasm.into()),
            Contents::Packed(packed) => packed.wasm.decompress().map(Cow::from),
        }
    }

    /// Of the `.wasm` file.
    pub fn size(self) -> usize {
        match self {
            Contents::Wasm(wasm) => wasm.len(),
            Contents::Packed(packed) => packed.wasm.length,
        }
    }

    pub(crate) fn sha256(self) -> String {
        match self {
            Contents::Wasm(wasm) => sha256_of(wasm),
            Contents::Packed(packed) => packed.sha256.to_owned(),
        }
    }

    pub(crate) fn exports(self) -> Result<Vec<&'a str>, Fault> {
        match self {
            Contents::Wasm(wasm) if Parser::is_core_wasm(wasm) => Err(Fault::CoreModule),
            Contents::Wasm(wasm) if !Parser::is_component(wasm) => Err(Fault::NotWasm),
            Contents::Wasm(wasm) => export_names(wasm).map_err(Fault::Damaged),
            Contents::Packed(packed) => Ok(packed.exports.to_vec()),
        }
    }
}
