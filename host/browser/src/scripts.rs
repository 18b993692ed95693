//! Fetches the source maps that recorded stacks need, while their page and server are still there.
//!
//! Invariant (own origin): the recorder downloads only from the origin that really served the script.

use crate::browser::Browser;
use crate::cdp::Fields;
use crate::network::{decode, headers};
use crate::source_maps::{Link, MAX_MAP_BYTES, SourceMaps};
use crate::{http, lock};
use serde_json::{Value, json};
use sourcemap::SourceMap;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use url::Url;

/// Responses remembered per browser; a development server sends a script for each module.
const MAX_REMEMBERED: usize = 20_000;
/// Scripts studied per run.
const MAX_STUDIED: usize = 500;
const READ_CHUNK_BYTES: usize = 4 << 20;

/// The response that brought a script, or a document with scripts in it.
#[derive(Clone, Default)]
struct Response {
    session: String,
    request_id: String,
    is_document: bool,
    is_mocked: bool,
    map_header: Option<String>,
}

#[derive(Default)]
pub struct Scripts {
    responses: HashMap<String, Response>,
    /// Scripts to study only if a test fails, with the session that mentioned each.
    deferred: HashMap<String, String>,
    /// Evaluated scripts that are wanted from a listing.
    sought: HashSet<String>,
}

impl Scripts {
    pub fn note_response(&mut self, session: &str, params: &Value) {
        let response = &params["response"];
        if !matches!(params.text("type"), "Script" | "Document") || !response.text("url").contains("://") {
            return;
        }
        if self.responses.len() >= MAX_REMEMBERED {
            self.responses.clear();
        }
        let map_header = headers(&response["headers"]).find(|(name, _)| name == "sourcemap" || name == "x-sourcemap");
        let entry = Response {
            session: session.to_owned(),
            request_id: params.text("requestId").to_owned(),
            is_document: params.text("type") == "Document",
            is_mocked: response.text("remoteIPAddress").is_empty() && !response.is_set("fromServiceWorker"),
            map_header: map_header.map(|(_, value)| value.to_owned()),
        };
        self.responses.insert(response.text("url").to_owned(), entry);
    }
}

impl Browser {
    pub fn note_stack(self: &Arc<Self>, session: &str, stack: &str, is_urgent: bool) {
        for script in SourceMaps::script_urls(stack) {
            if is_urgent && !is_evaluated(script) {
                self.load_source_map(session, script);
            } else if let deferred = &mut self.state().scripts.deferred
                && deferred.len() < MAX_STUDIED
            {
                deferred.insert(script.to_owned(), session.to_owned());
            }
        }
    }

    pub fn load_deferred_source_maps(self: &Arc<Self>) {
        let deferred = std::mem::take(&mut self.state().scripts.deferred);
        let (evaluated, loaded): (HashMap<_, _>, _) =
            deferred.into_iter().partition(|(script, _)| is_evaluated(script));
        loaded.iter().for_each(|(script, session)| self.load_source_map(session, script));
        self.state().scripts.sought.extend(evaluated.keys().cloned());
        // A probe keeps the debugger on.
        for session in evaluated.values().filter(|_| self.shared.probe.is_none()).collect::<HashSet<_>>() {
            // The debugger lists every script as it starts. It is stopped at once, as it slows and may pause the page.
            self.cdp.send(session, "Debugger.enable", json!({}));
            let stopping = self.cdp.call(session, "Debugger.disable", json!({}));
            self.start_job(async move { _ = stopping.await });
        }
    }

    pub fn script_listed(&self, script: &Value) {
        let name = script.text("url");
        let is_sought = self.state().scripts.sought.remove(name);
        if is_sought
            && let Ok(url) = Url::parse(name)
            && let Some(Link::Inline(json)) = Link::parse(script.text("sourceMapURL"))
        {
            self.shared.source_maps.add_map(name, &url, &json);
        }
    }

    fn load_source_map(self: &Arc<Self>, session: &str, script: &str) {
        let Ok(url) = Url::parse(script) else { return };
        {
            let mut studied = lock(&self.shared.scripts_looked_up);
            if studied.len() >= MAX_STUDIED || !studied.insert(script.to_owned()) {
                return;
            }
        }
        // The inline scripts of a document go by its address, fragment included.
        let known = self.state().scripts.responses.get(script.split('#').next().unwrap_or(script)).cloned();
        // A stack is only text that the page made up, so an address that it never loaded is not visited.
        let response =
            known.unwrap_or(Response { session: session.to_owned(), is_mocked: true, ..Response::default() });
        let (browser, script) = (self.clone(), script.to_owned());
        self.start_job(async move { browser.learn(&script, &url, &response).await });
    }

    async fn learn(&self, script: &str, url: &Url, response: &Response) {
        let text = match self.response_body(&response.session, &response.request_id).await {
            None if !response.is_document => self.download(url, url, response).await,
            text => text,
        };
        let text: Option<Arc<str>> = text.map(|bytes| String::from_utf8_lossy(&bytes).into());
        if let Some((home, json)) = self.served_map(url, text.as_ref(), response).await {
            let script = script.to_owned();
            if self.ask_maps(move |maps| maps.add_map(&script, &home, &json)).await {
                return;
            }
        }
        match text {
            Some(text) => self.shared.source_maps.add_plain(script, text),
            // Its page went first; the next stack in it gets another try.
            None => drop(lock(&self.shared.scripts_looked_up).remove(script)),
        }
    }

    /// That of a script which is about to run: as it is served, or else from the disk.
    pub async fn map_for_probe(&self, session: &str, url: &Url, text: &Arc<str>) -> Option<SourceMap> {
        let known = self.state().scripts.responses.get(url.as_str()).cloned();
        let response =
            known.unwrap_or(Response { session: session.to_owned(), is_mocked: true, ..Response::default() });
        let served = self.served_map(url, Some(text), &response).await;
        let (maps, url) = (self.shared.source_maps.clone(), url.clone());
        let decode = move || {
            served.iter().for_each(|(home, json)| _ = maps.add_map(url.as_str(), home, json));
            maps.mappings_of(url.as_str())
        };
        tokio::task::spawn_blocking(decode).await.ok()?
    }

    /// Decoding a large map must not keep the recorder from its events.
    async fn ask_maps(&self, work: impl FnOnce(&SourceMaps) -> bool + Send + 'static) -> bool {
        let maps = self.shared.source_maps.clone();
        tokio::task::spawn_blocking(move || work(&maps)).await.unwrap_or(false)
    }

    /// A script's map, and the address that the map's sources are relative to.
    async fn served_map(&self, url: &Url, text: Option<&Arc<str>>, response: &Response) -> Option<(Url, Vec<u8>)> {
        let link = response.map_header.as_deref().and_then(Link::parse).or_else(|| Link::in_script(text?));
        let is_linked = link.is_some();
        let target = match link {
            _ if response.is_document => return None,
            Some(Link::Inline(json)) => return Some((url.clone(), json)),
            Some(Link::Reference(target)) => target,
            // Builds often ship their maps without the link. Only a built script is worth a guess.
            None => text.filter(|text| looks_built(text)).map(|_| format!("{}.map", url.path()))?,
        };
        let (script, text) = (url.clone(), text.cloned());
        if self.ask_maps(move |maps| maps.folder_has_map(&script, text.as_deref(), is_linked)).await {
            return None;
        }
        let home = url.join(&target).ok()?;
        let json = self.download(url, &home, response).await?;
        Some((home, json))
    }

    /// Through the browser, which has the page's cookies and trust, and does not report the request; else directly.
    async fn download(&self, script: &Url, url: &Url, response: &Response) -> Option<Vec<u8>> {
        if response.is_mocked || url.origin() != script.origin() {
            return None;
        }
        let frame = self.state().targets.get(&response.session).map(|target| target.id.clone());
        let options = json!({ "disableCache": false, "includeCredentials": true });
        let request = json!({ "frameId": frame, "url": url.as_str(), "options": options });
        let answer = self.cdp.call(&response.session, "Network.loadNetworkResource", request).await.unwrap_or_default();
        if answer["resource"]["httpStatusCode"].as_u64().is_some_and(|status| status >= 400) {
            return None;
        }
        match self.read_stream(&response.session, answer["resource"]["stream"].as_str()).await {
            None => http::get(&self.shared.machine, url, MAX_MAP_BYTES).await,
            bytes => bytes,
        }
    }

    async fn read_stream(&self, session: &str, handle: Option<&str>) -> Option<Vec<u8>> {
        let (handle, mut bytes) = (handle?, Vec::new());
        while bytes.len() <= MAX_MAP_BYTES {
            let chunk =
                self.cdp.call(session, "IO.read", json!({ "handle": handle, "size": READ_CHUNK_BYTES })).await?;
            bytes.extend(decode(&chunk, "data")?);
            if chunk.is_set("eof") {
                break;
            }
        }
        self.cdp.send(session, "IO.close", json!({ "handle": handle }));
        Some(bytes)
    }
}

/// In development, webpack passes each module to `eval`, with its map and a name of its own scheme.
fn is_evaluated(script: &str) -> bool {
    script.starts_with("webpack")
}

/// Minified or bundled. What people write has short lines, not very many, and spaces between its words.
fn looks_built(script: &str) -> bool {
    const LONG_MEAN_LINE_BYTES: usize = 500;
    const MANY_LINES: usize = 1_000;
    const MOST_BYTES_PER_SPACE: usize = 12;
    let lines = script.lines().count();
    let spaces = script.bytes().filter(u8::is_ascii_whitespace).count();
    lines > MANY_LINES || script.len() > lines * LONG_MEAN_LINE_BYTES || script.len() > spaces * MOST_BYTES_PER_SPACE
}

#[cfg(test)]
mod tests {
    use super::looks_built;

    #[test]
    fn only_a_built_script_is_worth_a_guess_at_its_map() {
        assert!(looks_built("function t(n){return n.price.amount}function o(n){return n.reduce((r,e)=>r+t(e),0)}"));
        assert!(looks_built(&"var a=\"a text of many words\";".repeat(50)));
        assert!(!looks_built("function go() { const cart = null; return cart.total; }\n"));
        let long_line = format!("const icon = \"{}\";\n", "M1".repeat(150));
        assert!(!looks_built(&(long_line + &"  total += line.price * line.count;\n".repeat(20))));
    }
}
