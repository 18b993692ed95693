//! What embedders need of the network: their weights, and their endpoint.

use crate::{Error, Result, http};
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use url::Url;

/// Downloads to `path`, which exists only once it is whole. `progress` gets the bytes so far, and of all.
pub fn save(url: &str, path: &Path, max_bytes: u64, progress: &mut dyn FnMut(u64, Option<u64>)) -> Result<()> {
    let is_safe = |url: &Url| url.scheme() == "https" || (url.scheme() == "http" && http::is_loopback(url));
    let url = Url::parse(url).ok().filter(is_safe).ok_or_else(|| Error::NotHttps(url.to_owned()))?;
    let unwritable = |source| Error::Unwritable { path: path.to_owned(), source };
    let draft = path.with_added_extension("part");
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(unwritable)?;
    // Under the lock one name will do, and the next download replaces what an interrupted one left.
    let mut file = File::options().create(true).write(true).truncate(false).open(&draft).map_err(unwritable)?;
    file.lock().map_err(unwritable)?;
    if path.exists() {
        return Ok(());
    }
    file.set_len(0).map_err(unwritable)?;
    let (total, mut body) = http::get(&url, "*/*", None)?.into_reader(max_bytes)?;
    let (mut done, mut chunk) = (0, vec![0; 1 << 16]);
    loop {
        progress(done, total);
        match body
            .read(&mut chunk)
            .map_err(|error| Error::Unreachable { url: http::shown(&url), reason: error.to_string() })?
        {
            0 => return file.sync_all().and_then(|()| fs::rename(&draft, path)).map_err(unwritable),
            length if done + length as u64 > max_bytes => {
                return Err(Error::TooLarge { url: http::shown(&url), max_bytes });
            }
            length => {
                file.write_all(&chunk[..length]).map_err(unwritable)?;
                done += length as u64;
            }
        }
    }
}

/// The status and the body, whatever the status. The operator chose the URL, so it may be plain
/// HTTP; no redirect is followed.
pub fn post(
    url: &str,
    bearer: Option<&str>,
    content_type: &str,
    body: &[u8],
    max_bytes: u64,
) -> Result<(u16, Vec<u8>)> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or(Error::NotWeb)?;
    let response = http::post(&url, bearer, content_type, body)?;
    Ok((response.status(), response.any_body(max_bytes)?))
}
