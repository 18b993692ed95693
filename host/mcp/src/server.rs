use crate::arguments::Arguments;
use crate::calls::Call;
use crate::catalog::{self, Name};
use crate::http::Confined;
use crate::session::Session;
use base64::Engine;
use glassbox_runs::{Budget, Reply, Runs};
use rmcp::handler::server::router::tool::{ToolRoute, ToolRouter};
use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, RoleServer};
use rmcp::{ErrorData, ServerHandler, ServiceExt};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use tokio::io::{AsyncRead, ReadBuf};
use tokio_util::sync::CancellationToken;

/// The tools as routes, to be merged with those of any rmcp server `S`.
pub fn tool_router<S: Send + Sync + 'static>(runs: &Runs) -> ToolRouter<S> {
    router(local_tools(runs), runs, None)
}

fn local_tools(runs: &Runs) -> Vec<(Name, Tool)> {
    catalog::tools(runs.settings().savepoint_container.is_some())
}

fn router<S: Send + Sync + 'static>(
    tools: Vec<(Name, Tool)>,
    runs: &Runs,
    confined: Option<Confined>,
) -> ToolRouter<S> {
    let (mut router, session) = (ToolRouter::new(), Session::new(confined.is_some()));
    for (name, tool) in tools {
        let (runs, confined, session) = (runs.clone(), confined.clone(), session.clone());
        router.add_route(ToolRoute::new_dyn(tool, move |call: ToolCallContext<'_, S>| {
            let (runs, confined, session) = (runs.clone(), confined.clone(), session.clone());
            let (arguments, context) = (call.arguments.unwrap_or_default(), call.request_context);
            Box::pin(async move {
                let (confined, arguments) = (confined.as_ref(), Arguments(&arguments));
                Ok(result(
                    Call { runs: &runs, confined, session: &session, arguments, context: &context }.answer(name).await,
                ))
            })
        }));
    }
    router
}

fn result(answer: Result<Reply, String>) -> CallToolResponse {
    let content = match answer {
        Ok(Reply::Json(text) | Reply::Text(text)) => ContentBlock::text(text),
        Ok(Reply::Image { media_type, bytes }) => {
            ContentBlock::image(base64::engine::general_purpose::STANDARD.encode(bytes), media_type)
        }
        Err(message) => {
            return CallToolResult::error(vec![ContentBlock::text(Budget::SUMMARY.fit_text(&message))]).into();
        }
    };
    let mut success = CallToolResult::success(vec![content]);
    success.is_error = None;
    success.into()
}

/// Serves until the client closes the connection or `stop` is cancelled, then ends all runs.
pub async fn serve_stdio(runs: Runs, stop: CancellationToken) -> io::Result<()> {
    let input = WatchedInput { stdin: tokio::io::stdin(), closed: stop.clone() };
    let server = Server::new(&runs, None);
    let service = match stop.run_until_cancelled(server.serve((input, tokio::io::stdout()))).await {
        Some(Ok(service)) => service,
        Some(Err(error)) if !stop.is_cancelled() => return Err(io::Error::other(error)),
        _ => return Ok(()),
    };
    let quit = service.cancellation_token();
    let mut serving = std::pin::pin!(service.waiting());
    let has_ended = stop.run_until_cancelled(&mut serving).await.is_some();
    runs.shut_down().await;
    if !has_ended {
        // rmcp first sends the replies that are still owed.
        quit.cancel();
        serving.await?;
    }
    Ok(())
}

pub struct Server {
    router: ToolRouter<Server>,
    /// In the catalog's order, the main tool first; the router would sort them by name.
    tools: Vec<Tool>,
}

impl Server {
    pub(crate) fn new(runs: &Runs, confined: Option<Confined>) -> Server {
        let tools = if confined.is_some() { catalog::confined_tools() } else { local_tools(runs) };
        Server { tools: tools.iter().map(|(_, tool)| tool.clone()).collect(), router: router(tools, runs, confined) }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("glassbox", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !self.router.has_route(&request.name) {
            let known: Vec<_> = self.router.list_all().into_iter().map(|tool| tool.name).collect();
            return Ok(result(Err(format!(
                "MCP error -32602: Tool {} not found\n  the tools are: {}",
                request.name,
                known.join(", ")
            ))));
        }
        self.router.call(ToolCallContext::new(self, request, context)).await
    }
}

/// Standard input that tells when it ends. rmcp would wait for the calls under way, but a
/// client that has gone wants its commands ended now.
struct WatchedInput {
    stdin: tokio::io::Stdin,
    closed: CancellationToken,
}

impl AsyncRead for WatchedInput {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let (filled, had_room) = (buffer.filled().len(), buffer.remaining() > 0);
        let read = std::task::ready!(Pin::new(&mut self.stdin).poll_read(context, buffer));
        if read.is_err() || (had_room && buffer.filled().len() == filled) {
            self.closed.cancel();
        }
        Poll::Ready(read)
    }
}
