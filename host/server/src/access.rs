//! Who may call the service.
//!
//! Invariant (never open to the world): without a token, only a caller on this machine is served, and only one that a
//! foreign web page cannot be behind.
//! Invariant (closed by default): a route that says nothing else is only for an administrator of all repositories.

use crate::api::{Failure, Result};
use crate::app::App;
use crate::tokens;
use axum::extract::{Request, State};
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_REQUEST_HEADERS, AUTHORIZATION, HOST, ORIGIN, VARY,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use glassbox_config::{Config, Secret};
use glassbox_model::{Caller, Role};
use glassbox_store::Token;
use url::{Host, Url};

const PROXY_HEADERS: [&str; 4] = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip"];

/// The token that was printed on the console, while it holds.
pub fn console_token<'a>(app: &'a App, config: &Config) -> Option<&'a Secret> {
    let stands_in = config.server.auth_token.is_none() && (app.is_public || !app.home.is_configured());
    (app.is_viewing || stands_in).then_some(&app.console_token)
}

pub fn needs_token(app: &App, config: &Config) -> bool {
    config.server.auth_token.is_some() || console_token(app, config).is_some()
}

/// What a route asks of its caller.
#[derive(Clone, Copy)]
pub struct Need {
    pub role: Role,
    /// Otherwise its handler keeps to the caller's repositories.
    pub all_repos: bool,
}

pub async fn guard(State((app, need)): State<(App, Need)>, mut request: Request, next: Next) -> Result<Response> {
    if app.home.is_shared() {
        // A change on another replica holds here at once. While the database is down, the last config does.
        let _ = crate::replica::in_time(app.blocking(|app| Ok(app.home.refresh()?))).await?;
    }
    let caller = identify(&app, request.headers()).await?;
    caller.check_role(need.role)?;
    if need.all_repos {
        caller.check_all_repos()?;
    }
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

async fn identify(app: &App, headers: &HeaderMap) -> Result<Caller> {
    let (config, administrator) = (app.home.config()?, Caller::unrestricted(Caller::ADMINISTRATOR));
    let bearer = text(headers, AUTHORIZATION.as_str()).and_then(|value| value.split_once(' '));
    let offered = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    let mut own = config.server.auth_token.iter().chain(console_token(app, &config));
    let unauthorized = |message| Err(Failure::new(StatusCode::UNAUTHORIZED, message));
    match offered {
        Some(offered) if own.any(|token| token.matches(offered)) => return Ok(administrator),
        Some(offered) if offered.starts_with(tokens::PREFIX) => {
            let offered = offered.to_owned();
            let found =
                app.blocking(move |app| Ok(app.store.existing()?.map(|store| store.token(&offered)).transpose()?));
            return match found.await?.flatten() {
                Some(Token { caller, revoked_at: None, .. }) => Ok(caller),
                Some(_) => unauthorized("the token was revoked; ask an administrator for a new one".to_owned()),
                None => unauthorized("the token is wrong; copy it again, or ask an administrator for one".to_owned()),
            };
        }
        _ if !needs_token(app, &config) => {
            return check_locality(headers).and_then(|()| check_origin(&config, headers)).map(|()| administrator);
        }
        _ => {}
    }
    let problem = if offered.is_some() { "the token is wrong" } else { "a token is needed" };
    let source = match console_token(app, &config) {
        Some(_) => "the token that glassbox printed on its console",
        None => "your own token, or server.authToken of the config",
    };
    unauthorized(format!("{problem}; send `Authorization: Bearer TOKEN` with {source}"))
}

/// A foreign name in `Host` is a proxy's, or that of a page whose DNS entry now points here.
fn check_locality(headers: &HeaderMap) -> Result<()> {
    let asked = text(headers, HOST.as_str()).and_then(|host| Url::parse(&format!("http://{host}")).ok());
    let is_local = match asked.as_ref().and_then(Url::host) {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    if is_local && !PROXY_HEADERS.iter().any(|name| headers.contains_key(*name)) {
        return Ok(());
    }
    Err(Failure::forbidden("without a token the service answers only at localhost; set server.authToken in the config"))
}

/// Programs send no `Origin`; a browser's must be the service's own, or listed.
pub fn check_origin(config: &Config, headers: &HeaderMap) -> Result<()> {
    let Some(origin) = headers.get(ORIGIN) else { return Ok(()) };
    let authority = origin.to_str().ok().and_then(|origin| origin.split_once("://")).map(|(_, authority)| authority);
    let is_own = authority.zip(text(headers, HOST.as_str())).is_some_and(|(its, own)| its.eq_ignore_ascii_case(own));
    if is_own || is_listed(config, origin) {
        return Ok(());
    }
    Err(Failure::forbidden("pages of this origin may not call the service; list it in server.allowedOrigins"))
}

/// Lets the pages of listed origins read the answers, and tells every browser to trust the stated media type.
pub async fn browser_headers(app: App, request: Request, next: Next) -> Response {
    let is_allowed = |origin: &&HeaderValue| app.home.config().is_ok_and(|config| is_listed(&config, origin));
    let origin = request.headers().get(ORIGIN).filter(is_allowed).cloned();
    let mut response = if origin.is_some() && request.method() == Method::OPTIONS {
        let asked = request.headers().get(ACCESS_CONTROL_REQUEST_HEADERS).cloned();
        let methods = [(ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT, DELETE")];
        (StatusCode::NO_CONTENT, methods, asked.map(|asked| [(ACCESS_CONTROL_ALLOW_HEADERS, asked)]), ())
            .into_response()
    } else {
        next.run(request).await
    };
    let headers = response.headers_mut();
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if let Some(origin) = origin {
        headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("etag, mcp-session-id, retry-after"));
        headers.append(VARY, HeaderValue::from_static("origin"));
    }
    response
}

fn is_listed(config: &Config, origin: &HeaderValue) -> bool {
    let is_it = |listed: &String| Url::parse(listed).is_ok_and(|url| url.origin().ascii_serialization() == *origin);
    config.server.allowed_origins.iter().any(is_it)
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
