//! MCP over streamable HTTP. It is not in the route table, as it has a specification of its own.

use crate::access::{self, Need};
use crate::api::Result;
use crate::app::App;
use axum::Router;
use axum::extract::Request;
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use glassbox_mcp::{Confined, HttpService};
use glassbox_model::Role;

pub fn router(app: &App) -> Router<App> {
    let confined = Confined { home: app.home.clone(), workspaces: app.workspaces.clone(), queue: app.queue.clone() };
    let service = glassbox_mcp::http_service(app.runs.clone(), confined, app.stopping.clone());
    let handler = any(move |app: App, request: Request| handle(service.clone(), app, request));
    // Each tool asks for its own role.
    let need = Need { role: Role::Read, all_repos: false };
    Router::new().route("/mcp", handler.layer(from_fn_with_state((app.clone(), need), access::guard)))
}

async fn handle(service: HttpService, app: App, request: Request) -> Result<Response> {
    // The protocol asks for this even of a caller with the token.
    access::check_origin(&*app.home.config()?, request.headers())?;
    Ok(service.handle(request).await.into_response())
}
