//! What embedders need of the network: their weights, and their endpoint.

use crate::{Error, Result, http};
use reqwest::header::CONTENT_TYPE;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use url::Url;

/// Downloads to `path`, which exists only once it is whole. `progress` gets the bytes so far, and the total if known.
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
    http::block_on(async {
        let response = http::get(&url).await?;
        let (total, mut done) = (response.content_length(), 0);
        progress(done, total);
        let write = |chunk: &[u8]| {
            done += chunk.len() as u64;
            progress(done, total);
            file.write_all(chunk).map_err(unwritable)
        };
        http::read_chunks(response, max_bytes, write).await
    })?;
    file.sync_all().and_then(|()| fs::rename(&draft, path)).map_err(unwritable)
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
    http::block_on(async {
        let mut request = http::client(&url)?.post(url.clone()).header(CONTENT_TYPE, content_type).body(body.to_vec());
        if let Some(bearer) = bearer {
            request = request.bearer_auth(bearer);
        }
        let response = request.send().await.map_err(|error| http::failure(&http::shown(&url), &error))?;
        Ok((response.status().as_u16(), http::read_body(response, max_bytes).await?))
    })
}
