use crate::commands::kb::change;
use crate::options::PluginFlags;
use crate::{entry_text, output};
use console::{Key, Term, style};
use glassbox_kb::{Action, Edit, Entry, Knowledge, Listing, Status};
use std::io::IsTerminal;
use std::path::PathBuf;

const KEYS: &str = "[a]pprove  [e]dit  [r]eject  [d]elete  [s]kip  [b]ack  [q]uit";
const KEYS_WITH_TIES: &str = "[a]pprove  [e]dit  [u]ntie  [r]eject  [d]elete  [s]kip  [b]ack  [q]uit";

#[derive(clap::Args)]
pub struct Args {
    /// Only this entry, whatever its status; may repeat
    #[arg(long)]
    id: Vec<String>,
    /// Approve it without asking
    #[arg(long, requires = "id", conflicts_with = "reject")]
    approve: bool,
    /// Reject it without asking
    #[arg(long, requires = "id")]
    reject: bool,
    /// Only this repository's
    #[arg(long, value_name = "NAME", conflicts_with = "id")]
    repo: Option<String>,
}

pub fn execute(args: Args, base_dir: Option<PathBuf>) -> anyhow::Result<()> {
    let runs = PluginFlags::default().runs(base_dir)?;
    let knowledge = &runs.knowledge().for_caller(&crate::options::user());
    if args.approve || args.reject {
        return change::act(&args.id, if args.approve { Action::Approve } else { Action::Reject }, knowledge);
    }
    let mut entries = args.id.iter().map(|id| knowledge.get(id)).collect::<Result<Vec<_>, _>>()?;
    if entries.is_empty() {
        let waiting = Listing { repo: args.repo, needs_review: true, limit: u32::MAX, ..Listing::default() };
        entries.extend(knowledge.list(&waiting)?.entries.into_iter().rev());
    }
    if entries.is_empty() {
        return Ok(output::print("no entry waits for review")?);
    }
    if !(std::io::stdin().is_terminal() && console::user_attended()) {
        let cards: Vec<String> = entries.iter().map(entry_text::card).collect();
        let has_ties = entries.iter().any(|entry| entry.all_causes().next().is_some());
        let untie = if has_ties { "\nremove a tie with: glassbox kb untie ID TIE" } else { "" };
        return Ok(output::print(&format!(
            "{}\n\ndecide with: glassbox review --id ID --approve|--reject{untie}",
            cards.join("\n\n")
        ))?);
    }
    ask_about(&mut entries, knowledge, &Term::stdout())?;
    let count = |status| entries.iter().filter(|entry| entry.status == status && entry.deleted_at.is_none()).count();
    let counts = [Status::Approved, Status::Rejected, Status::Pending]
        .map(|status| format!("{} {}", count(status), status.name()));
    Ok(output::print(&format!("\n{}", counts.join(", ")))?)
}

/// Each decision is stored at once, so leaving early loses none.
fn ask_about(entries: &mut [Entry], knowledge: &Knowledge, terminal: &Term) -> anyhow::Result<()> {
    let (mut at, total) = (0, entries.len());
    while let Some(entry) = entries.get_mut(at) {
        terminal.write_line(&format!(
            "\n{}  {}",
            style(format!("{:>9}", format!("{}/{total}", at + 1))).dim(),
            entry_text::card(entry)
        ))?;
        let replacement = entry.retraction.as_ref().and_then(|retraction| retraction.replaced_by.as_ref());
        if let Some(other) = replacement.or(entry.duplicate_of.as_ref()).and_then(|id| knowledge.get(id).ok()) {
            terminal.write_line(&format!(
                "\n{}  {}\n{}",
                style("  compare").yellow(),
                entry_text::line(&other),
                entry_text::brief(&other)
            ))?;
        }
        let keys = if entry.all_causes().next().is_some() { KEYS_WITH_TIES } else { KEYS };
        terminal.write_str(&format!("\n{} ", style(keys).bold()))?;
        let key = read_choice(terminal, keys)?;
        terminal.clear_line()?;
        let action = match key {
            'a' => Action::Approve,
            'r' => Action::Reject,
            'd' => Action::Delete,
            'q' => break,
            'e' => {
                match correct(entry).and_then(|edit| Ok(knowledge.edit(&entry.id, &edit)?)) {
                    Ok(edited) => *entry = edited,
                    Err(error) => output::warn(&format!("{error}; the entry is unchanged")),
                }
                continue;
            }
            'u' => {
                if let Some(tie) = choose_tie(entry)? {
                    *entry = knowledge.untie(&entry.id, &tie)?;
                }
                continue;
            }
            _ => {
                at = if key == 'b' { at.saturating_sub(1) } else { at + 1 };
                continue;
            }
        };
        if action != Action::Delete && entry.deleted_at.is_some() {
            knowledge.act(&[&entry.id], Action::Restore)?;
        }
        *entry = knowledge.act(&[&entry.id], action)?.remove(0);
        terminal.write_line(&entry_text::line(entry))?;
        at += 1;
    }
    Ok(())
}

fn read_choice(terminal: &Term, keys: &str) -> std::io::Result<char> {
    loop {
        match terminal.read_key_raw()? {
            Key::Char(key) if keys.contains(&format!("[{}]", key.to_ascii_lowercase())) => {
                return Ok(key.to_ascii_lowercase());
            }
            Key::ArrowRight | Key::Enter => return Ok('s'),
            Key::ArrowLeft => return Ok('b'),
            Key::Escape | Key::CtrlC => return Ok('q'),
            _ => {}
        }
    }
}

fn choose_tie(entry: &Entry) -> anyhow::Result<Option<String>> {
    let (mut ties, theme) = (entry.ties(), dialoguer::theme::ColorfulTheme::default());
    let select =
        dialoguer::Select::with_theme(&theme).with_prompt("Which tie?").items(ties.iter().map(entry_text::tie_line));
    Ok(select.default(ties.len() - 1).report(false).interact_opt()?.map(|index| ties.swap_remove(index).id))
}

/// One field: a short text on its line, a longer one in the user's editor.
fn correct(entry: &Entry) -> anyhow::Result<Edit> {
    let fields = [
        ("problem", entry.problem.clone()),
        ("root cause", entry.root_cause.clone()),
        ("fix", entry.fix.clone()),
        ("repro", entry.repro.clone()),
        ("evidence", entry.evidence.join(", ")),
        ("tags", entry.tags.join(", ")),
    ];
    let theme = dialoguer::theme::ColorfulTheme::default();
    let select =
        dialoguer::Select::with_theme(&theme).with_prompt("Which field?").items(fields.iter().map(|field| field.0));
    let mut edit = Edit::default();
    let Some((name, old)) = select.default(1).report(false).interact_opt()?.map(|index| &fields[index]) else {
        return Ok(edit);
    };
    let new = if *old == output::plain(old) && !old.contains('\n') {
        dialoguer::Input::<String>::with_theme(&theme)
            .with_prompt(*name)
            .with_initial_text(old)
            .allow_empty(true)
            .interact_text()?
    } else {
        dialoguer::Editor::default().edit(old)?.unwrap_or(old.clone())
    };
    let list = || Some(new.split([',', '，']).map(String::from).collect());
    match *name {
        _ if new == *old => {}
        "problem" => edit.problem = Some(new),
        "root cause" => edit.root_cause = Some(new),
        "fix" => edit.fix = Some(new),
        "repro" => edit.repro = Some(new),
        "evidence" => edit.evidence = list(),
        _ => edit.tags = list(),
    }
    Ok(edit)
}
