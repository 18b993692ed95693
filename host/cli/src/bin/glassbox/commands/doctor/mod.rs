mod machine;
mod settings;

pub use settings::{how_to_give_a_key, place_of};

use crate::output::{self, counted};
use console::style;
use glassbox_config::Home;
use serde_json::json;
use std::fmt::Display;

#[derive(clap::Args)]
pub struct Args {
    /// Also ask the model for a few tokens, and each remote for its branch
    #[arg(long)]
    online: bool,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Ok,
    /// An optional part is missing, or something looks like a slip.
    Warning,
    Error,
}

struct Finding {
    check: String,
    status: Status,
    detail: String,
    remedy: Option<String>,
}

impl Finding {
    fn ok(check: &str, detail: impl Display) -> Finding {
        Finding { check: check.to_owned(), status: Status::Ok, detail: detail.to_string(), remedy: None }
    }

    fn warning(check: &str, detail: impl Display, remedy: impl Display) -> Finding {
        Finding { status: Status::Warning, remedy: Some(remedy.to_string()), ..Finding::ok(check, detail) }
    }

    fn error(check: &str, detail: impl Display, remedy: impl Display) -> Finding {
        Finding { status: Status::Error, ..Finding::warning(check, detail, remedy) }
    }

    /// An error's remedy stands on its further lines; `remedy` is for one that has none.
    fn of_error(check: &str, error: impl Display, remedy: &str) -> Finding {
        let message = error.to_string();
        let (detail, remedy) = message.split_once('\n').unwrap_or((&message, remedy));
        Finding::error(check, detail, remedy.lines().map(str::trim).collect::<Vec<_>>().join("; "))
    }

    fn optional(self) -> Finding {
        Finding { status: Status::Warning, ..self }
    }
}

impl Status {
    fn name(self) -> &'static str {
        match self {
            Status::Ok => "ok",
            Status::Warning => "warning",
            Status::Error => "error",
        }
    }
}

pub async fn execute(args: &Args, home: &Home) -> anyhow::Result<u8> {
    let mut findings = settings::check(home, args.online).await;
    findings.extend(machine::check(home).await);
    let count = |status| findings.iter().filter(|finding| finding.status == status).count();
    let (errors, warnings) = (count(Status::Error), count(Status::Warning));
    output::print(&if args.json {
        let entry = |Finding { check, status, detail, remedy }: &Finding| json!({"check": check, "status": status.name(), "detail": detail, "remedy": remedy});
        json!({"ok": errors == 0, "findings": findings.iter().map(entry).collect::<Vec<_>>()}).to_string()
    } else {
        format!(
            "{}\n\n{}, {}",
            table(&findings),
            counted(errors, "error", "errors"),
            counted(warnings, "warning", "warnings")
        )
    })?;
    Ok(u8::from(errors > 0))
}

fn table(findings: &[Finding]) -> String {
    let width = findings.iter().map(|finding| console::measure_text_width(&finding.check)).max().unwrap_or_default();
    let row = |Finding { check, status, detail, remedy }: &Finding| {
        let name = style(format!("{:<7}", status.name()));
        let name = match status {
            Status::Ok => name.green(),
            Status::Warning => name.yellow(),
            Status::Error => name.red().bold(),
        };
        let check = console::pad_str(check, width, console::Alignment::Left, None);
        let remedy = remedy.as_ref().map(|remedy| format!("\n{:1$}→ {2}", "", width + 11, output::plain(remedy)));
        format!("{name}  {check}  {}{}", output::plain(detail), remedy.unwrap_or_default())
    };
    findings.iter().map(row).collect::<Vec<_>>().join("\n")
}
