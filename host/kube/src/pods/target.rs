//! A selector in its namespace: lists its pods, and reports their changes.

use super::selector::{Selector, workload};
use crate::api::{Api, Result};
use crate::objects::{self, List, Pod};
use futures::StreamExt;
use kube::api::WatchEvent;
use std::collections::BTreeSet;
use std::pin::pin;
use std::time::Duration;
use tokio::sync::mpsc;
use tokio::time::sleep;

const NAMES_LISTED: usize = 8;
const TIME_TO_RELIST: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Target {
    pub text: String,
    pub selector: Selector,
    pub api: Api,
    /// Of the list of pods at the start.
    version: String,
    pub has_matched: bool,
}

pub enum Change {
    Seen(Box<Pod>),
    Deleted(Box<Pod>),
}

/// With the pods that the cluster lists for it, and its warning events so far.
pub async fn find(api: &Api, text: &str) -> std::result::Result<(Target, Vec<Pod>, Vec<objects::Event>), String> {
    let selector = Selector::parse(text)?;
    let api = api.within(selector.namespace.as_deref());
    let (pods, warnings) = tokio::join!(api.pods(selector.labels()), api.warnings("kind=Pod"));
    let List { metadata, items } = pods.map_err(|error| error.to_string())?;
    let target =
        Target { text: text.to_owned(), selector, api, version: metadata.resource_version, has_matched: false };
    Ok((target, items, warnings.unwrap_or_default()))
}

/// Watches from the target's version on. Whenever that ends, a new list makes up for what was missed.
pub async fn report(
    index: usize,
    Target { selector, api, mut version, .. }: Target,
    changes: mpsc::Sender<(usize, Change)>,
) {
    loop {
        let _: Result<()> = async {
            let mut events = pin!(api.watch_pods(selector.labels(), &version).await?);
            loop {
                let change = match events.next().await.transpose()? {
                    Some(WatchEvent::Added(pod) | WatchEvent::Modified(pod)) => Change::Seen(Box::new(pod)),
                    Some(WatchEvent::Deleted(pod)) => Change::Deleted(Box::new(pod)),
                    _ => return Ok(()),
                };
                let _ = changes.send((index, change)).await;
            }
        }
        .await;
        sleep(TIME_TO_RELIST).await;
        if let Ok(List { metadata, items }) = api.pods(selector.labels()).await {
            version = metadata.resource_version;
            for pod in items {
                let _ = changes.send((index, Change::Seen(Box::new(pod)))).await;
            }
        }
    }
}

pub fn no_match(text: &str, namespace: &str, listed: &[Pod]) -> String {
    let names = Vec::from_iter(BTreeSet::from_iter(listed.iter().map(workload)).into_iter().take(NAMES_LISTED));
    let remedy = match names.join(", ") {
        names if names.is_empty() => "check it with kubectl, or put NAMESPACE/ before it".to_owned(),
        names => format!("it has: {names}"),
    };
    format!("no pod matches {text} in the namespace {namespace}; {remedy}")
}
