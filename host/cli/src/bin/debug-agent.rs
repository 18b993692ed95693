//! glassbox under the name of the tool that it replaces, for `cargo install`, which cannot make a link.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let glassbox =
        std::env::current_exe().and_then(std::fs::canonicalize).unwrap_or_default().with_file_name("glassbox");
    let error = Command::new(&glassbox).arg0("debug-agent").args(std::env::args_os().skip(1)).exec();
    eprintln!("error: cannot start {}: {error}\n  debug-agent needs glassbox beside it", glassbox.display());
    ExitCode::FAILURE
}
