//! A page as indented text: an element or a text a line.

use crate::dom::{self, Node, Snapshots};
use glassbox_sdk::{Event, level};

/// One `dom` event for each snapshot that differs from the one before it.
pub fn events(snapshots: &Snapshots) -> impl Iterator<Item = Event> {
    let mut previous = (String::new(), "");
    snapshots.pages().filter_map(move |page| {
        let nodes = snapshots.walk(page);
        let shown = nodes.iter().skip_while(|(_, node)| node.tag == "html");
        let text = dom::indent(shown.map(|(depth, node)| (depth.saturating_sub(1), line(node))));
        let is_blank = page.url == "about:blank" && !text.contains('\n');
        if is_blank || (previous.0 == text && previous.1 == page.url) {
            return None;
        }
        previous = (text.clone(), &page.url);
        Some(Event { time: page.time, ..Event::new("dom", level::INFO, text) }.attr("url", &page.url))
    })
}

fn line(node: &Node) -> String {
    if node.tag.is_empty() {
        return format!("\"{}\"", node.text);
    }
    let mut line = node.tag.clone();
    for (name, value) in &node.attrs {
        match value.as_str() {
            "" => line += &format!(" {name}"),
            // Playwright's own address of a frame.
            _ if name == "src" && value.starts_with("/snapshot/") => {}
            _ => line += &format!(" {name}=\"{value}\""),
        }
    }
    line
}
