//! Changing files. A file keeps its line endings and its mode, and is never left half written.

use super::{Arguments, Problem, Result};
use crate::checkout::Checkout;

/// The start of `[redacted]` and of `[redacted#1]`.
const MASK: &str = "[redacted";

pub fn edit(checkout: &Checkout, arguments: &Arguments, _: usize) -> Result<String> {
    let name = arguments.required("path")?;
    let path = checkout.workspace.resolve_for_writing(&name)?;
    let refusal = |why: &str| Problem(format!("{name} is unchanged: {why}"));
    let text =
        String::from_utf8(checkout.disk.read(&path).map_err(refusal)?).map_err(|_| refusal("it is not UTF-8"))?;
    let (old, new) = (arguments.exact("old_text")?, arguments.exact("new_text")?);
    // A file may have both kinds of line ending.
    let old = if old.contains('\n') && text.contains(old) { old.to_owned() } else { with_endings_of(&text, old) };
    let (new, count) = (with_endings_of(&text, new), text.matches(&old).count());
    match count {
        _ if old.is_empty() => return Err(refusal("old_text is empty; write_file replaces a whole file")),
        0 if old.contains(MASK) => return Err(refusal("old_text holds a masked secret; edit the text beside it")),
        0 => return Err(refusal("old_text is not in it; read the file, and copy the text exactly")),
        2.. if !arguments.is_set("replace_all") => {
            return Err(refusal(&format!("old_text stands {count} times; give more of its lines, or replace_all")));
        }
        _ => {}
    }
    checkout.disk.replace(&path, text.replace(&old, &new).as_bytes()).map_err(|error| refusal(&error.to_string()))?;
    let line = 1 + text[..text.find(&old).unwrap_or(0)].matches('\n').count();
    Ok(if count == 1 { format!("Edited {name} at line {line}.") } else { format!("Edited {name} in {count} places.") })
}

pub fn write(checkout: &Checkout, arguments: &Arguments, _: usize) -> Result<String> {
    let (name, content) = (arguments.required("path")?, arguments.exact("content")?);
    let path = checkout.workspace.resolve_for_writing(&name)?;
    let refusal = |why: &str| Problem(format!("{name} is unchanged: {why}"));
    let old =
        if checkout.disk.metadata(&path).is_ok() { checkout.disk.read(&path).map_err(refusal)? } else { Vec::new() };
    let old = String::from_utf8_lossy(&old);
    if content.contains(MASK) && checkout.masker.mask(&old) != old {
        return Err(refusal("that would overwrite its secrets with their masks; use edit_file"));
    }
    checkout
        .disk
        .replace(&path, with_endings_of(&old, content).as_bytes())
        .map_err(|error| refusal(&error.to_string()))?;
    Ok(format!("Wrote {name}, {} lines.", content.lines().count()))
}

fn with_endings_of(file: &str, text: &str) -> String {
    let is_crlf = 2 * file.matches("\r\n").count() > file.matches('\n').count();
    if is_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.to_owned() }
}
