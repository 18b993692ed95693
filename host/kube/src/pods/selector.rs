//! Which pods `[NAMESPACE/]SELECTOR` means.

use crate::objects::Pod;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selector {
    pub namespace: Option<String>,
    wanted: String,
}

impl Selector {
    pub fn parse(text: &str) -> Result<Selector, &'static str> {
        let text = text.trim();
        // A label's key may hold a slash too, but after a domain.
        let (namespace, wanted) = match text.split_once('/') {
            Some((namespace, wanted)) if is_namespace(namespace) => (Some(namespace.to_owned()), wanted),
            _ => (None, text),
        };
        let selector = Selector { namespace, wanted: wanted.trim().to_owned() };
        // The cluster takes a list with no label in it for all pods.
        if !wanted.contains(char::is_alphanumeric) || selector.labels().is_none() && wanted.contains('/') {
            return Err("give [NAMESPACE/]NAME of a pod or a workload, or labels such as app=api");
        }
        Ok(selector)
    }

    /// None if it is a name.
    pub fn labels(&self) -> Option<&str> {
        Some(self.wanted.as_str()).filter(|wanted| wanted.contains(['=', '!', ',', '(']))
    }

    /// Of the pods that the cluster lists for its labels.
    pub fn matches(&self, pod: &Pod) -> bool {
        self.labels().is_some() || pod.metadata.name == self.wanted || workload(pod) == self.wanted
    }
}

pub fn is_namespace(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// The name of its Deployment, StatefulSet, DaemonSet or Job, or else its own.
pub fn workload(Pod { metadata, .. }: &Pod) -> &str {
    let Some(owner) = metadata.owner_references.first() else { return &metadata.name };
    let deployment = |hash: &String| owner.name.strip_suffix(hash)?.strip_suffix('-');
    metadata.labels.get("pod-template-hash").and_then(deployment).unwrap_or(&owner.name)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_namespace_is_told_from_the_domain_of_a_label() {
        let parts = |text| {
            let selector = Selector::parse(text).unwrap();
            format!("{:?} {:?}", selector.namespace, selector.labels())
        };
        assert_eq!(parts(" shop/api "), r#"Some("shop") None"#);
        assert_eq!(parts("app.kubernetes.io/name=api"), r#"None Some("app.kubernetes.io/name=api")"#);
        assert_eq!(parts("shop/a.io/b in (c)"), r#"Some("shop") Some("a.io/b in (c)")"#);
        assert_eq!(parts("app=api,a.io/b"), r#"None Some("app=api,a.io/b")"#);
        for text in ["", "shop/", ",", "../api", "Shop/api", "shop/deployment/api"] {
            assert!(Selector::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_name_means_a_pod_or_its_workload_but_not_their_start() {
        let labels = json!({"pod-template-hash": "5d9c"});
        let metadata = json!({"name": "api-db-5d9c-x", "labels": labels, "ownerReferences": [{"name": "api-db-5d9c"}]});
        let pod = serde_json::from_value(json!({"metadata": metadata})).unwrap();
        let matches = |text| Selector::parse(text).unwrap().matches(&pod);
        assert_eq!(["api-db", "api-db-5d9c-x", "api"].map(matches), [true, true, false]);
    }
}
