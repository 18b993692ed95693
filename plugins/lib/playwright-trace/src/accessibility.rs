//! The page as an accessibility tree: a node a line, `[role "name" [value=v]]`.

use crate::dom::{self, Node, Snapshot, Snapshots};
use glassbox_sdk::AttrsExt;
use reporting::text;

const NAMED_BY_CONTENT: [&str; 10] =
    ["button", "link", "heading", "option", "tab", "menuitem", "cell", "columnheader", "status", "alert"];
const HAVE_VALUES: [&str; 5] = ["textbox", "searchbox", "combobox", "spinbutton", "slider"];
const STATES: [&str; 3] = ["checked", "selected", "disabled"];
/// How many of an element's descendants go into its name.
const MAX_NAME_NODES: usize = 50;

fn line(role: &str, name: &str, value: &str, states: &[&str]) -> String {
    let name = if name.is_empty() { String::new() } else { format!(" \"{name}\"") };
    let value = if value.is_empty() { String::new() } else { format!(" [value={value}]") };
    let states: String = states.iter().flat_map(|state| [" [", state, "]"]).collect();
    format!("[{role}{name}{value}{states}]")
}

/// The tree that Playwright wrote into `error-context.md`, if it is of the whole page.
pub fn from_error_context(markdown: &str) -> Option<String> {
    let yaml = markdown.split_once("# Page snapshot\n\n```yaml\n")?.1.lines().take_while(|line| *line != "```");
    // The indentations of the ancestors that were kept.
    let mut ancestors: Vec<usize> = Vec::new();
    Some(dom::indent(yaml.filter_map(|item| {
        let indentation = text::indentation(item);
        ancestors.retain(|&outer| outer < indentation);
        let line = from_aria_item(item.trim().strip_prefix("- ")?)?;
        ancestors.push(indentation);
        Some((ancestors.len() - 1, line))
    })))
}

/// `role "name" [state] [ref=e1]: text`, where YAML may have quoted either side of the colon.
fn from_aria_item(item: &str) -> Option<String> {
    let item = item.strip_prefix('\'').map_or(item.to_owned(), |quoted| quoted.replace("''", "'"));
    let (role, rest) = item.split_at(item.find([' ', ':']).unwrap_or(item.len()));
    let (name, rest) = rest.strip_prefix(" \"").map_or(("", rest), split_at_quote);
    let (flags, content) = rest.split_once(": ").unwrap_or((rest, ""));
    let content = content.strip_prefix('"').map_or(content, |quoted| split_at_quote(quoted).0);
    let states: Vec<&str> = STATES.into_iter().filter(|state| flags.contains(&format!("[{state}]"))).collect();
    match role {
        _ if role.starts_with('/') => None,
        "generic" if name.is_empty() && content.is_empty() => None,
        "generic" if name.is_empty() => Some(line("text", content, "", &states)),
        _ if name.is_empty() && !HAVE_VALUES.contains(&role) => Some(line(role, content, "", &states)),
        _ => Some(line(role, name, content, &states)),
    }
}

fn split_at_quote(text: &str) -> (&str, &str) {
    let end = text.match_indices('"').map(|(index, _)| index).find(|&index| !text[..index].ends_with('\\'));
    end.map_or((text, ""), |end| (&text[..end], &text[end + 1..]))
}

/// An approximation from tags and attributes: what only a style sheet hides is still there.
pub fn from_snapshot(snapshots: &Snapshots, page: &Snapshot) -> String {
    let nodes = snapshots.walk(page);
    let labels: Vec<usize> = (0..nodes.len()).filter(|&index| nodes[index].1.tag == "label").collect();
    let (mut ancestors, mut skipped_below) = (Vec::<(usize, bool)>::new(), usize::MAX);
    dom::indent(nodes.iter().enumerate().filter_map(|(index, &(depth, node))| {
        if depth > skipped_below {
            return None;
        }
        let is_hidden = node.is_hidden() || node.attrs.value("aria-hidden") == Some("true");
        skipped_below = if is_hidden { depth } else { usize::MAX };
        ancestors.retain(|&(outer, _)| outer < depth);
        let (level, is_in_name) =
            (ancestors.len(), ancestors.iter().any(|&(_, is_named_by_content)| is_named_by_content));
        if node.tag.is_empty() {
            return (!is_in_name).then(|| (level, line("text", &node.text, "", &[])));
        }
        let role = role(node).filter(|_| !is_hidden)?;
        let is_named_by_content = NAMED_BY_CONTENT.contains(&role) && !node.attrs.has("aria-label");
        ancestors.push((depth, is_named_by_content));
        let name = match node.attrs.value("aria-label").or(node.attrs.value("alt")) {
            Some(name) => name.to_owned(),
            None if is_named_by_content => content(&nodes, index),
            None => label(&nodes, &labels, index).unwrap_or_default(),
        };
        let states: Vec<&str> = STATES.into_iter().filter(|state| node.attrs.has(state)).collect();
        Some((level, line(role, &name, node.attrs.value("value").unwrap_or(""), &states)))
    }))
}

fn descendants<'a>(nodes: &'a [(usize, &'a Node)], index: usize) -> impl Iterator<Item = &'a Node> {
    let within = nodes[index + 1..].iter().take_while(move |(depth, _)| *depth > nodes[index].0);
    within.take(MAX_NAME_NODES).map(|(_, node)| *node)
}

fn content(nodes: &[(usize, &Node)], index: usize) -> String {
    let texts = descendants(nodes, index).map(|node| node.text.as_str());
    texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The name of a form control: its label, or else its placeholder.
fn label(nodes: &[(usize, &Node)], labels: &[usize], index: usize) -> Option<String> {
    let control = Some(nodes[index].1).filter(|node| matches!(node.tag.as_str(), "input" | "select" | "textarea"))?;
    let is_its_label = |&&label: &&usize| match nodes[label].1.attrs.value("for") {
        Some(id) => control.attrs.value("id") == Some(id),
        None => label < index && index - label <= descendants(nodes, label).count(),
    };
    let labelled = labels.iter().find(is_its_label).map(|&label| content(nodes, label));
    labelled.or_else(|| control.attrs.value("placeholder").map(str::to_owned))
}

fn role(node: &Node) -> Option<&str> {
    if let Some(role) = node.attrs.value("role") {
        return Some(role).filter(|role| !matches!(*role, "" | "none" | "presentation"));
    }
    Some(match (node.tag.as_str(), node.attrs.value("type").unwrap_or("")) {
        ("input", kind @ ("checkbox" | "radio")) => kind,
        ("input", "button" | "submit" | "reset") => "button",
        ("input" | "textarea", _) => "textbox",
        (tag @ ("button" | "dialog" | "form" | "iframe" | "img" | "main" | "option" | "table"), _) => tag,
        ("a", _) if node.attrs.has("href") => "link",
        ("h1" | "h2" | "h3" | "h4" | "h5" | "h6", _) => "heading",
        ("select", _) => "combobox",
        ("nav", _) => "navigation",
        ("output", _) => "status",
        ("ul" | "ol", _) => "list",
        ("li", _) => "listitem",
        ("tr", _) => "row",
        ("td", _) => "cell",
        ("th", _) => "columnheader",
        _ => return None,
    })
}
