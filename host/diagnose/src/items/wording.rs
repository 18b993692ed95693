//! Makes the texts of items shorter and plainer, before any filter sees them.

use glassbox_model::Item;
use glassbox_sealed::log::Parsers;
use glassbox_sealed::{Log, SealedRun, note_frame};
use std::io;

/// Has the parser of a log word its records for a person, and puts their frames in terms of the sources.
pub fn for_people(sealed: &SealedRun, log: &Log, parsers: &dyn Parsers, mut items: Vec<Item>) -> io::Result<Vec<Item>> {
    if items.is_empty() {
        return Ok(items);
    }
    let texts = parsers.display(&sealed.open(log)?, &Vec::from_iter(items.iter().map(|item| item.text.as_str())));
    for (item, text) in items.iter_mut().zip(texts) {
        item.text = text;
        if sealed.resolves_frames_at(item.level) {
            let resolved = sealed.seal.resolve(&item.text);
            note_frame(&mut item.attrs, resolved.frames.iter());
            item.text = resolved.text;
        }
    }
    items.retain(|item| !item.text.trim().is_empty());
    Ok(items)
}

/// Makes paths relative to the project, as its own name in every frame would cost many tokens.
pub struct ProjectPaths {
    prefixes: Vec<String>,
}

impl ProjectPaths {
    pub fn new(cwd: &str) -> ProjectPaths {
        ProjectPaths {
            prefixes: if cwd == "/" { Vec::new() } else { vec![format!("file://{cwd}/"), format!("{cwd}/")] },
        }
    }

    pub fn shorten(&self, text: &mut String) {
        for prefix in &self.prefixes {
            // In `http://host/app/x` or `/srv/app/x`, a project `/app` is not meant.
            let continues_path = |c: char| c.is_alphanumeric() || "/._-".contains(c);
            let starts: Vec<usize> = text.match_indices(prefix).map(|(start, _)| start).collect();
            for start in starts.into_iter().rev() {
                if !text[..start].ends_with(continues_path)
                    && (text[..start].ends_with(['(', '"']) || prefix.matches('/').count() > 2)
                {
                    text.replace_range(start..start + prefix.len(), "");
                }
            }
        }
    }
}
