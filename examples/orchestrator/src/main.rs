//! An MCP server that offers glassbox's tools beside its own.

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};

struct Orchestrator {
    router: ToolRouter<Orchestrator>,
}

#[tool_router]
impl Orchestrator {
    #[tool(description = "The command that runs this project's tests")]
    fn test_command(&self) -> String {
        "npm test".to_owned()
    }
}

#[tool_handler(router = self.router)]
impl ServerHandler for Orchestrator {}

fn main() -> Result<(), glassbox::Error> {
    glassbox::supervise_if_asked();
    let glassbox = glassbox::Glassbox::builder().without("chromium").build()?;
    let server = Orchestrator { router: Orchestrator::tool_router() + glassbox.tool_router() };
    tokio::runtime::Runtime::new()?.block_on(async {
        server.serve(rmcp::transport::stdio()).await?.waiting().await?;
        glassbox.shut_down().await;
        Ok(())
    })
}
