//! A page as indented text: markup without scripts, styles or most closing tags, as the recorder writes it.

use crate::dom::{self, Node, Snapshots};
use glassbox_sdk::{Event, key, kind, level};

/// One `dom` event for each snapshot that differs from the one before it.
pub fn events(snapshots: &Snapshots) -> impl Iterator<Item = Event> {
    let mut previous = (String::new(), "");
    snapshots.pages().filter_map(move |page| {
        let text = dom::indent(lines(&snapshots.walk(page)));
        let is_blank = page.url == "about:blank" && !text.contains('\n');
        if is_blank || (previous.0 == text && previous.1 == page.url) {
            return None;
        }
        previous = (text.clone(), &page.url);
        Some(Event { time: page.time, ..Event::new(kind::DOM, level::INFO, text) }.attr(key::URL, &page.url))
    })
}

fn lines(nodes: &[(usize, &Node)]) -> impl Iterator<Item = (usize, String)> {
    let only_text = |index: usize| {
        let mut within = nodes[index + 1..].iter().take_while(|(depth, _)| *depth > nodes[index].0);
        within.next().filter(|(_, first)| first.tag.is_empty() && within.next().is_none()).map(|(_, only)| &only.text)
    };
    nodes.iter().enumerate().filter_map(move |(index, (depth, node))| {
        let line = match (node.tag.as_str(), only_text(index)) {
            ("html", _) => return None,
            ("", _) if index > 0 && only_text(index - 1).is_some() => return None,
            ("", _) => node.text.clone(),
            (tag, Some(text)) => format!("{}{text}</{tag}>", start_tag(node)),
            (_, None) => start_tag(node),
        };
        Some((depth.saturating_sub(1), line))
    })
}

fn start_tag(node: &Node) -> String {
    let mut tag = format!("<{}", node.tag);
    for (name, value) in &node.attrs {
        match value.as_str() {
            "" => tag += &format!(" {name}"),
            // Playwright's own address of a frame.
            _ if name == "src" && value.starts_with("/snapshot/") => {}
            _ => tag += &format!(" {name}=\"{value}\""),
        }
    }
    tag + ">"
}
