use crate::options::PluginFlags;
use crate::output;
use console::Style;
use glassbox_model::Level;
use glassbox_runs::Levels;
use serde_json::json;
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON object a record: line, level, template, text
    #[arg(long)]
    json: bool,
    /// The levels to print, such as WARN,ERROR
    #[arg(long, value_name = "LIST|full", value_parser = Levels::parse, default_value = "full")]
    levels: Levels,
    #[command(flatten)]
    plugins: PluginFlags,
    /// The log, which may be compressed; - is standard input
    file: PathBuf,
}

pub fn execute(args: &Args) -> anyhow::Result<()> {
    anyhow::ensure!(
        args.levels != Levels::Only(Vec::new()),
        "--levels is empty; give a list such as WARN,ERROR, or full"
    );
    let runs = args.plugins.runs(None)?;
    let mut out = BufWriter::new(io::stdout().lock());
    let mut written = Ok(());
    let warnings = runs.read_log(&args.file, |record| {
        if written.is_ok() && args.levels.keeps(record.level) {
            written = if args.json {
                let template = format!("{:016x}", record.template);
                writeln!(
                    out,
                    "{}",
                    json!({"line": record.line, "level": record.level.name(), "template": template, "text": record.text})
                )
            } else {
                writeln!(out, "{}", colour(record.level).apply_to(output::plain(record.text)))
            };
        }
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    output::unless_closed(written.and_then(|()| out.flush()))?;
    warnings.iter().for_each(|warning| output::warn(warning));
    Ok(())
}

fn colour(level: Level) -> Style {
    match level {
        _ if level >= Level::ERROR => Style::new().red(),
        _ if level >= Level::WARN => Style::new().yellow(),
        _ => Style::new(),
    }
}
