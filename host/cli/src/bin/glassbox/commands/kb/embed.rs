use crate::output;
use glassbox_kb::{Knowledge, Progress};
use indicatif::{ProgressBar, ProgressStyle};

pub fn execute(knowledge: &Knowledge) -> anyhow::Result<()> {
    let none = || {
        anyhow::anyhow!(
            "no embedder is configured\n  set knowledge.retrieval.embedder in config.json, such as to \"minilm\""
        )
    };
    let count = with_progress(knowledge)?.ok_or_else(none)?;
    Ok(output::print(&format!("{count} embedded; every approved entry has its vector"))?)
}

pub fn with_progress(knowledge: &Knowledge) -> anyhow::Result<Option<u32>> {
    let style = |counts| ProgressStyle::with_template(&format!("{{msg}} {{wide_bar:.cyan}} {counts}, {{eta}} left"));
    let (in_bytes, in_entries) = (style("{bytes}/{total_bytes}")?, style("{pos}/{len}")?);
    let mut bar = None::<ProgressBar>;
    let embedded = knowledge.embed(&mut |progress| {
        let (message, style, done, total) = match progress {
            Progress::Downloading { file, done, total } => {
                (format!("downloading {file}"), &in_bytes, done, total.unwrap_or(done))
            }
            Progress::Embedding { done, total } => {
                ("embedding (Ctrl-C keeps what is done)".to_owned(), &in_entries, done.into(), total.into())
            }
        };
        bar.take_if(|bar| bar.message() != message).inspect(ProgressBar::finish_and_clear);
        let bar = bar.get_or_insert_with(|| ProgressBar::new(total).with_style(style.clone()).with_message(message));
        bar.set_length(total);
        bar.set_position(done);
    });
    bar.inspect(ProgressBar::finish_and_clear);
    Ok(embedded?)
}
