use crate::options::{Format, PluginFlags, ReplyFlags, WorkspaceFlag};
use crate::output::{self, text};
use crate::{markdown, summary};
use anyhow::Context;
use console::style;
use glassbox_runs::{Query, QueryType, Reply};
use serde_json::Value;
use std::io::IsTerminal;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A run's id, the start of one, or `latest`
    run_id: String,
    #[arg(value_name = "TYPE", value_parser = QueryType::parse, default_value = "summary",
          help = format!("One of: {}", QueryType::ALL.map(|(name, _)| name).join(", ")))]
    query_type: QueryType,
    /// What the type is about: a test's name, a text, a trace id, a URL, a status, or milliseconds for dom
    subject: Option<String>,
    /// A part of a test's name
    #[arg(long, value_name = "NAME")]
    test: Option<String>,
    /// For search, trace and plugins: what to look for
    #[arg(long)]
    text: Option<String>,
    /// For requests: their HTTP status
    #[arg(long)]
    status: Option<u16>,
    /// For network_request_full: its URL, or a part of it
    #[arg(long, value_name = "URL")]
    request_url: Option<String>,
    /// The next_offset of the page before
    #[arg(long, default_value_t = 0, value_name = "N")]
    offset: u32,
    /// For output: begin at its end, and page backwards
    #[arg(long)]
    from_end: bool,
    /// For screenshot: the file to write [default: screenshot.jpeg or .png]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    workspace: WorkspaceFlag,
    #[command(flatten)]
    reply: ReplyFlags,
    #[command(flatten)]
    plugins: PluginFlags,
}

pub async fn execute(args: Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let mut query = Query {
        query_type: args.query_type,
        status: args.status,
        request_url: args.request_url,
        test: args.test,
        text: args.text,
        at_ms: None,
        offset: args.offset as usize,
        from_end: args.from_end,
        options: args.reply.options(),
    };
    if let Some(subject) = args.subject {
        let not_a = |what: &str| format!("{subject:?} is not {what}");
        match args.query_type {
            QueryType::Search | QueryType::Trace | QueryType::Plugins => query.text = Some(subject),
            QueryType::NetworkRequestFull => query.request_url = Some(subject),
            QueryType::NetworkByStatus => {
                query.status = Some(subject.parse().ok().with_context(|| not_a("an HTTP status, such as 500"))?)
            }
            QueryType::Dom => {
                query.at_ms = Some(
                    subject.parse().ok().with_context(|| not_a("a number of milliseconds; name a test with --test"))?,
                )
            }
            _ => query.test = Some(subject),
        }
    }
    // A program that reads our output gets JSON without asking, as it does from MCP.
    let format =
        args.reply.format().unwrap_or(if std::io::stdout().is_terminal() { Format::Text } else { Format::Json });
    let print = |text: &str| match format {
        Format::Markdown => output::print(&markdown::code_block(&output::plain(text))),
        _ => output::print(text),
    };
    let runs = args.plugins.runs(base_dir.clone())?;
    let run_id = runs.resolve(&args.run_id, &args.workspace.scope())?;
    if args.query_type == QueryType::Summary && format != Format::Json {
        let diagnosis = runs.diagnosis(&run_id, query.options, None).await?;
        let occasion = summary::Occasion {
            budget: args.reply.options().budget,
            base_dir: base_dir.as_deref(),
            ..Default::default()
        };
        return summary::print(&diagnosis.context("the run has not finished; ask again")?, format, &occasion);
    }
    match runs.query(&run_id, query, None).await? {
        Reply::Json(json) if format == Format::Json => print(&json)?,
        Reply::Json(json) => print(outline(&serde_json::from_str(&json)?).trim_end())?,
        Reply::Text(text) => print(&output::plain(&text))?,
        Reply::Image { media_type, bytes } => {
            let path = args.output.unwrap_or_else(|| media_type.replace("image/", "screenshot.").into());
            std::fs::write(&path, bytes).map_err(|error| {
                anyhow::anyhow!("cannot write {}: {error}; choose another --output", path.display())
            })?;
            output::print(&path.to_string_lossy())?;
        }
    }
    Ok(())
}

/// A field a paragraph, and an entry a line.
fn outline(reply: &Value) -> String {
    let Value::Object(fields) = reply else { return "nothing matches".to_owned() };
    let indented = |text: String| format!("\n  {}", text.replace('\n', "\n  "));
    let field = |(name, value): (&String, &Value)| {
        let body = match value {
            Value::Array(entries) if entries.is_empty() => " none".to_owned(),
            Value::Array(entries) => entries.iter().map(entry).map(indented).collect(),
            Value::Object(pairs) => {
                pairs.iter().map(|(key, value)| indented(format!("{key}: {}", text(value)))).collect()
            }
            Value::String(lines) if lines.contains('\n') => indented(text(value)),
            _ => format!(" {}", text(value)),
        };
        format!("{}{body}\n", style(format!("{name}:")).bold())
    };
    fields.iter().map(field).collect()
}

fn entry(entry: &Value) -> String {
    let Value::Object(fields) = entry else { return text(entry) };
    let field = |(name, value): (&String, &Value)| match name.as_str() {
        "at_ms" => style(format!("{value:>6} ms", value = text(value))).dim().to_string(),
        "duration_ms" => style(format!("{value} ms")).dim().to_string(),
        "received" | "kept" | "cut" | "folded" | "dropped" | "work_ms" | "load_ms" | "stopped" => {
            format!("{name} {value}")
        }
        "request" | "line" => style(format!("{name} {value}")).dim().to_string(),
        "kind" | "in" | "outcome" => style(text(value)).cyan().to_string(),
        "stack" => format!("\n{}", text(value)),
        _ => text(value),
    };
    fields.iter().map(field).collect::<Vec<_>>().join("  ")
}
