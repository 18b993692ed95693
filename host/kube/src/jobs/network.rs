//! What a Job may reach.
//!
//! Policies add up. One that stays closes the network of every Job, and each Job's own opens it to its hosts. So a pod
//! is closed before its own policy exists, and after that is deleted.

use super::manifest::JOB_LABEL;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::{sleep, timeout};

pub const OPEN_NETWORK: &str = "GLASSBOX_JOB_OPEN_NETWORK";
const TIME_TO_RESOLVE: Duration = Duration::from_secs(5);
/// Long enough for a lost packet to be sent again.
const TIME_TO_CONNECT: Duration = Duration::from_millis(1_200);
/// Some network plugins close a new pod only after it has started.
const TRIES: u32 = 10;
const PAUSE: Duration = Duration::from_millis(500);

/// A policy knows only addresses. The pod finds their names in its `/etc/hosts`, so it needs no DNS, which could carry
/// data out.
#[derive(Default)]
pub struct Destinations {
    /// With the names and the ports of each.
    addresses: BTreeMap<IpAddr, (BTreeSet<String>, BTreeSet<u16>)>,
    pub warnings: Vec<String>,
}

impl Destinations {
    pub async fn resolve(hosts: &[(String, u16)]) -> Destinations {
        let look_up = async |host: &str| match host.starts_with('*') {
            true => Err("a NetworkPolicy knows no wildcard; list each name in `permissions.hosts`"),
            false => match timeout(TIME_TO_RESOLVE, lookup_host((host, 0))).await {
                Ok(Ok(found)) => Ok(Vec::from_iter(found.map(|address| address.ip().to_canonical()))),
                _ => Err("the service found no address for it"),
            },
        };
        let names = BTreeSet::from_iter(hosts.iter().map(|(host, _)| host.as_str()));
        let mut destinations = Destinations::default();
        for (name, found) in names.iter().zip(futures::future::join_all(names.iter().map(|name| look_up(name))).await) {
            let ports = Vec::from_iter(hosts.iter().filter(|(host, _)| host == name).map(|(_, port)| *port));
            let added = found.and_then(|addresses| destinations.add(name, addresses, &ports));
            destinations.warnings.extend(added.err().map(|why| format!("a Job cannot reach {name}: {why}")));
        }
        destinations
    }

    fn add(&mut self, host: &str, mut addresses: Vec<IpAddr>, ports: &[u16]) -> Result<(), &'static str> {
        // A cloud hands out its node's credentials at a link-local address, or at this one.
        let is_of_node = |address: &IpAddr| match address {
            IpAddr::V4(address) => address.is_link_local(),
            IpAddr::V6(address) => address.is_unicast_link_local() || address.segments()[..2] == [0xfd00, 0xec2],
        };
        addresses.retain(|address| !(address.is_loopback() || address.is_unspecified() || is_of_node(address)));
        for address in &addresses {
            let (names, open) = self.addresses.entry(*address).or_default();
            names.extend(host.parse::<IpAddr>().is_err().then(|| host.to_owned()));
            open.extend(ports);
        }
        if addresses.is_empty() { Err("that address is the service's own machine, or its link") } else { Ok(()) }
    }

    pub fn aliases(&self) -> Vec<Value> {
        let named = self.addresses.iter().filter(|(_, (names, _))| !names.is_empty());
        named.map(|(address, (names, _))| json!({"ip": address, "hostnames": names})).collect()
    }

    /// None if it may reach nothing. It goes with the Job.
    pub fn policy(&self, job: &str, uid: &str) -> Option<Value> {
        let rule = |(address, (_, ports)): (&IpAddr, &(_, BTreeSet<u16>))| {
            let cidr = format!("{address}/{}", if address.is_ipv4() { 32 } else { 128 });
            let ports = Vec::from_iter(ports.iter().map(|port| json!({"protocol": "TCP", "port": port})));
            json!({"to": [{"ipBlock": {"cidr": cidr}}], "ports": ports})
        };
        let rules = Some(Vec::from_iter(self.addresses.iter().map(rule))).filter(|rules| !rules.is_empty())?;
        let owner = json!({"apiVersion": "batch/v1", "kind": "Job", "name": job, "uid": uid});
        Some(policy(json!({"name": job, "ownerReferences": [owner]}), json!({"matchLabels": {JOB_LABEL: job}}), &rules))
    }
}

pub fn closing_policy() -> Value {
    let every_job = json!({"matchExpressions": [{"key": JOB_LABEL, "operator": "Exists"}]});
    policy(json!({"name": "glassbox-jobs"}), every_job, &[])
}

fn policy(metadata: Value, pods: Value, egress: &[Value]) -> Value {
    let spec = json!({"podSelector": pods, "policyTypes": ["Ingress", "Egress"], "egress": egress});
    json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": spec})
}

/// In the pod. A cluster accepts a policy whether or not it can enforce it, so the pod tries the one server that every
/// cluster has: its API.
pub async fn check_closed() -> Result<(), String> {
    let variable = |name| std::env::var(name).ok();
    let api = || {
        let (host, port) = (variable("KUBERNETES_SERVICE_HOST")?, variable("KUBERNETES_SERVICE_PORT")?);
        Some(SocketAddr::new(host.parse().ok()?, port.parse().ok()?))
    };
    let problem = match api() {
        Some(api) if closes(api, PAUSE).await => return Ok(()),
        Some(_) => "the cluster does not enforce the pod's NetworkPolicy, as the pod reaches the cluster's API",
        None => "the pod cannot tell whether its NetworkPolicy is enforced, as it has no address of the cluster's API",
    };
    Err(format!(
        "{problem}. Use a network plugin that enforces it, or accept that with {OPEN_NETWORK}=1 on the service"
    ))
}

async fn closes(address: SocketAddr, pause: Duration) -> bool {
    for _ in 0..TRIES {
        if !matches!(timeout(TIME_TO_CONNECT, TcpStream::connect(address)).await, Ok(Ok(_))) {
            return true;
        }
        sleep(pause).await;
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_becomes_addresses_and_never_one_of_the_node() {
        let mut destinations = Destinations::default();
        let mut add = |host, addresses: &[&str], port| {
            destinations.add(host, addresses.iter().map(|address| address.parse().unwrap()).collect(), &[port])
        };
        assert!(add("db.test", &["192.0.2.1", "169.254.1.1", "2001:db8::1"], 5432).is_ok());
        assert!(add("192.0.2.1", &["192.0.2.1"], 80).is_ok());
        assert!(add("node.test", &["127.0.0.1", "::", "fe80::1", "fd00:ec2::1"], 80).is_err());
        let names = ["192.0.2.1", "2001:db8::1"].map(|ip| json!({"ip": ip, "hostnames": ["db.test"]}));
        assert_eq!(destinations.aliases(), names);
        let port = |port| json!({"protocol": "TCP", "port": port});
        let rules = json!([
            {"to": [{"ipBlock": {"cidr": "192.0.2.1/32"}}], "ports": [port(80), port(5432)]},
            {"to": [{"ipBlock": {"cidr": "2001:db8::1/128"}}], "ports": [port(5432)]},
        ]);
        assert_eq!(destinations.policy("job", "1").unwrap()["spec"]["egress"], rules);
    }

    #[tokio::test]
    async fn a_network_counts_as_closed_only_once_the_server_is_out_of_reach() {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let address = socket.local_addr().unwrap();
        assert!(closes(address, Duration::ZERO).await);
        let _listener = socket.listen(2 * TRIES).unwrap();
        assert!(!closes(address, Duration::ZERO).await);
    }
}
