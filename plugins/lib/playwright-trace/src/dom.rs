//! Rebuilds pages from frame snapshots.
//!
//! A snapshot's node is a text, `[tag, attributes, children…]`, or `[[back, index]]`: the node with that
//! index, in post-order, among those spelled out `back` snapshots of the same frame ago. Nodes are
//! shared, not copied, so a page may be vastly larger than its snapshots: every walk has a limit.

use glassbox_sdk::{Attrs, AttrsExt, Timestamp};
use reporting::json::{Fields, Value};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

const MAX_NODES: usize = 1_000_000;
/// Of more snapshots than this, the latest are kept.
const MAX_SNAPSHOTS: usize = 300;
const MAX_WALK_NODES: usize = 50_000;
const MAX_WALK_DEPTH: usize = 200;
const MAX_PAGE_BYTES: usize = 32 * 1024;
const MAX_VALUE_BYTES: usize = 500;

/// The attributes that tell a reader something, and those under which Playwright records state.
const KEPT_ATTRIBUTES: &str = "id class role type name for href src alt title placeholder disabled hidden open \
    data-testid aria-label aria-hidden aria-disabled aria-expanded aria-invalid";
const STATE_ATTRIBUTES: [(&str, &str); 3] =
    [("__playwright_value_", "value"), ("__playwright_checked_", "checked"), ("__playwright_selected_", "selected")];

pub type NodeId = u32;

/// A text has no tag.
#[derive(Default)]
pub struct Node {
    pub tag: String,
    pub text: String,
    pub attrs: Attrs,
    children: Vec<NodeId>,
}

impl Node {
    pub fn is_hidden(&self) -> bool {
        self.attrs.has("hidden")
            || self.attrs.value("type") == Some("hidden")
            || (self.tag == "dialog" && !self.attrs.has("open"))
    }
}

/// A page at one moment.
pub struct Snapshot {
    pub time: Timestamp,
    pub url: String,
    pub root: NodeId,
    /// The roots of the frames within it, by their ids.
    frames: BTreeMap<String, NodeId>,
}

#[derive(Default)]
pub struct Snapshots {
    nodes: Vec<Node>,
    /// For each frame and each of its snapshots, the first of the nodes that it spelled out.
    history: BTreeMap<String, Vec<NodeId>>,
    pages: VecDeque<Snapshot>,
    passwords: BTreeSet<String>,
}

impl Snapshots {
    pub fn add(&mut self, time: Timestamp, snapshot: &Value) {
        if self.is_full() {
            return;
        }
        let frame = snapshot.text("frameId");
        let mut history = self.history.remove(frame).unwrap_or_default();
        history.push(self.nodes.len() as NodeId);
        let root = self.node(&snapshot["html"], &history);
        self.history.insert(frame.to_owned(), history);
        let Some(root) = root else { return };
        if snapshot["isMainFrame"] == true {
            if self.pages.len() == MAX_SNAPSHOTS {
                self.pages.pop_front();
            }
            self.pages.push_back(Snapshot {
                time,
                url: snapshot.text("frameUrl").to_owned(),
                root,
                frames: BTreeMap::new(),
            });
        } else if let Some(page) = self.pages.back_mut() {
            page.frames.insert(frame.to_owned(), root);
        }
    }

    /// Nodes are stored in post-order, so an index counts from its snapshot's first node.
    fn node(&mut self, value: &Value, history: &[NodeId]) -> Option<NodeId> {
        let node = match value {
            Value::String(text) => Node { text: squeeze(text), ..Node::default() },
            _ if value[0].is_array() => {
                let back = usize::try_from(value[0][0].as_u64()?).ok()?;
                let first = history.iter().rev().nth(back)?;
                let id = first.checked_add(u32::try_from(value[0][1].as_u64()?).ok()?)?;
                return ((id as usize) < self.nodes.len()).then_some(id);
            }
            _ => {
                let tag = value[0].as_str()?.to_ascii_lowercase();
                let children = value.as_array()?.iter().skip(2).filter_map(|child| self.node(child, history)).collect();
                Node { tag, text: String::new(), attrs: self.attributes(&value[1]), children }
            }
        };
        self.nodes.push(node);
        Some(self.nodes.len() as NodeId - 1)
    }

    fn attributes(&mut self, all: &Value) -> Attrs {
        let mut attrs = Attrs::new();
        let is_password = all.text("type").eq_ignore_ascii_case("password");
        for (name, value) in all.as_object().into_iter().flatten() {
            let value = value.as_str().unwrap_or("");
            match STATE_ATTRIBUTES.iter().find(|(recorded, _)| recorded == name).map(|(_, state)| *state) {
                Some(_) if value.is_empty() => {}
                Some("value") if all.has("__playwright_checked_") => {}
                Some("value") if is_password => {
                    self.passwords.insert(value.to_owned());
                    attrs.add("value", "***");
                }
                Some("value") => attrs.add("value", squeeze(value)),
                Some(state) if value == "true" => attrs.add(state, ""),
                None if KEPT_ATTRIBUTES.split(' ').any(|kept| kept == name) => attrs.add(name, squeeze(value)),
                None if name == "style"
                    && ["display:none", "visibility:hidden"]
                        .iter()
                        .any(|rule| value.replace(' ', "").contains(rule)) =>
                {
                    attrs.add("hidden", "");
                }
                _ => {}
            }
        }
        attrs
    }

    pub fn is_full(&self) -> bool {
        self.nodes.len() > MAX_NODES
    }

    /// A password that is typed key by key shows as each of its beginnings, which are left out.
    pub fn passwords(&self) -> impl Iterator<Item = &str> {
        let all = self.passwords.iter().map(String::as_str);
        let is_beginning =
            |value: &str, next: &str| next.strip_prefix(value).is_some_and(|rest| rest.chars().count() == 1);
        all.clone()
            .zip(all.skip(1).chain([""]))
            .filter(move |(value, next)| !is_beginning(value, next))
            .map(|(value, _)| value)
    }

    pub fn pages(&self) -> impl Iterator<Item = &Snapshot> {
        self.pages.iter()
    }

    pub fn last_until(&self, time: Timestamp) -> Option<&Snapshot> {
        self.pages.iter().filter(|page| page.time <= time).max_by_key(|page| page.time)
    }

    /// The nodes of a page that could show, frames included, in document order and with their depths.
    pub fn walk(&self, page: &Snapshot) -> Vec<(usize, &Node)> {
        let (mut found, mut pending) = (Vec::new(), vec![(0, page.root)]);
        for _ in 0..MAX_WALK_NODES {
            let Some((depth, id)) = pending.pop() else { break };
            let node = &self.nodes[id as usize];
            let is_blank = node.tag.is_empty() && node.text.is_empty();
            if is_blank || matches!(node.tag.as_str(), "head" | "style" | "script" | "noscript" | "link" | "meta") {
                continue;
            }
            found.push((depth, node));
            if depth < MAX_WALK_DEPTH && node.tag != "svg" {
                let frame =
                    node.attrs.value("src").and_then(|source| page.frames.get(source.strip_prefix("/snapshot/")?));
                let children = node.children.iter().take(MAX_WALK_NODES.saturating_sub(pending.len()));
                pending.extend(frame.into_iter().chain(children.rev()).map(|&child| (depth + 1, child)));
            }
        }
        found
    }
}

/// Indented lines, up to the limit on a page's text.
pub fn indent(lines: impl Iterator<Item = (usize, String)>) -> String {
    let mut text = String::new();
    for (depth, line) in lines {
        if text.len() > MAX_PAGE_BYTES {
            return text + "[…]";
        }
        text += &format!("{}{line}\n", "  ".repeat(depth));
    }
    text.trim_end().to_owned()
}

fn squeeze(text: &str) -> String {
    let text = text.trim_start();
    text[..text.floor_char_boundary(MAX_VALUE_BYTES)].split_whitespace().collect::<Vec<_>>().join(" ")
}
