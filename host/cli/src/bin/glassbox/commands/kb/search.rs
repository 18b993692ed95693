use crate::options::PluginFlags;
use crate::{entry_text, output};
use console::style;
use glassbox_kb::{Hit, Search};
use glassbox_runs::Runs;
use std::io::Read;

/// No more of a query is read; the index looks at less.
const MOST_BYTES: u64 = 1 << 20;

/// Find approved entries by their words
#[derive(clap::Args)]
pub struct Args {
    /// Print an array of entries, each with its score
    #[arg(long)]
    json: bool,
    /// Only this repository's [default: all]
    #[arg(long, value_name = "NAME")]
    repo: Option<String>,
    /// At most this many [default: knowledge.retrieval.topK, or 5]
    #[arg(long, value_name = "K")]
    top: Option<u32>,
    /// Only those that score this much, from 0 to 1 [default: knowledge.retrieval.minScore, or 0.1]
    #[arg(long, value_name = "S")]
    min_score: Option<f64>,
    #[command(flatten)]
    pub plugins: PluginFlags,
    /// Any text, such as an error message; - reads it from standard input
    #[arg(required = true, value_name = "QUERY")]
    query: Vec<String>,
}

pub fn execute(args: Args, runs: &Runs) -> anyhow::Result<()> {
    let mut text = args.query.join(" ");
    if text == "-" {
        let (mut bytes, mut input) = (Vec::new(), std::io::stdin().lock());
        input.by_ref().take(MOST_BYTES).read_to_end(&mut bytes)?;
        std::io::copy(&mut input, &mut std::io::sink())?;
        text = glassbox_model::saved_text(&bytes);
    }
    if console::user_attended_stderr() {
        // The search itself says what is wrong with the embedder.
        let _ = super::embed::with_progress(runs.knowledge());
    }
    let search = Search { text, repo: args.repo, top: args.top, min_score: args.min_score };
    let found = runs.search_entries(&runs.plugins()?, &search)?;
    found.warnings.iter().for_each(|warning| output::warn(warning));
    let card = |Hit { entry, score }: &Hit| {
        let heading = style(output::plain(&format!("{}  {}", entry.id, entry.repo))).dim();
        format!("{}  {heading}\n{}", style(format!("{score:>9.2}")).bold().cyan(), entry_text::brief(entry))
    };
    let text = match found.hits.as_slice() {
        hits if args.json => serde_json::to_string(hits)?,
        [] => "no approved entry matches".to_owned(),
        hits => hits.iter().map(card).collect::<Vec<_>>().join("\n\n"),
    };
    Ok(output::print(&text)?)
}
