//! The hosts that a command may reach, and the ports in its sandbox that lead to them.

use std::net::{IpAddr, Ipv4Addr, SocketAddrV4};

/// Above the ports that the kernel hands out, and that a test's server is likely to want.
const PROXY: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::LOCALHOST, 61_080);
/// In a sandbox, each listed name has a loopback address of its own, from this one on.
const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 77, 0, 1);
const WEB_PORTS: [u16; 2] = [80, 443];

/// The default is none.
#[derive(Clone, Debug, Default)]
pub struct Hosts(Vec<Entry>);

#[derive(Clone, Debug)]
struct Entry {
    /// A name, an address or `*.domain`.
    host: String,
    /// None means any.
    port: Option<u16>,
}

impl Entry {
    fn ports(&self) -> Vec<u16> {
        self.port.map_or(WEB_PORTS.to_vec(), |port| vec![port])
    }
}

/// A port in the sandbox whose connections go to one host.
pub(crate) struct Route {
    pub inside: SocketAddrV4,
    pub host: String,
}

impl Hosts {
    /// Each entry is `host`, `host:port` or `*.domain`. One that is none of these matches nothing.
    pub fn new(entries: &[String]) -> Hosts {
        let entry = |text: &String| match text.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
                Some(Entry { host: plain(host), port: Some(port.parse().ok().filter(|port| *port > 0)?) })
            }
            _ => Some(Entry { host: plain(text), port: None }),
        };
        Hosts(entries.iter().filter_map(entry).collect())
    }

    /// Each with every port that any TCP client may reach there.
    pub fn with_ports(&self) -> Vec<(String, u16)> {
        self.0.iter().flat_map(|entry| entry.ports().into_iter().map(|port| (entry.host.clone(), port))).collect()
    }

    /// Whether `host` may be looked up at all.
    pub(crate) fn lists(&self, host: &str, port: u16) -> bool {
        self.matching(host, port).next().is_some()
    }

    /// Whoever owns a name chooses its address, so only an entry that spells it out leads to this machine, and only
    /// one that is the address leads to a link-local service.
    pub(crate) fn allows(&self, host: &str, port: u16, address: IpAddr) -> bool {
        let address = address.to_canonical();
        let is_link_local = match address {
            IpAddr::V4(address) => address.is_link_local(),
            IpAddr::V6(address) => address.is_unicast_link_local(),
        };
        let is_this_machine = address.is_loopback() || address.is_unspecified();
        self.matching(host, port).any(|entry| match entry.host.parse::<IpAddr>() {
            Ok(_) => true,
            Err(_) => !(is_link_local || is_this_machine && entry.host.starts_with('*')),
        })
    }

    fn matching(&self, host: &str, port: u16) -> impl Iterator<Item = &Entry> {
        let host = plain(host);
        let is_name = host.parse::<IpAddr>().is_err();
        self.0.iter().filter(move |entry| {
            let is_in_domain =
                entry.host.strip_prefix('*').is_some_and(|end| end.starts_with('.') && host.ends_with(end));
            entry.port.is_none_or(|listed| listed == port) && (entry.host == host || is_name && is_in_domain)
        })
    }

    pub(crate) fn routes(&self) -> Vec<Route> {
        let mut routes: Vec<Route> = Vec::new();
        for entry in &self.0 {
            let Some(address) = self.address_inside(&entry.host) else { continue };
            for port in entry.ports() {
                let inside = SocketAddrV4::new(address, port);
                if inside != PROXY && routes.iter().all(|route| route.inside != inside) {
                    routes.push(Route { inside, host: entry.host.clone() });
                }
            }
        }
        routes
    }

    /// The proxy's, then those of the routes.
    pub(crate) fn ports(&self) -> Vec<SocketAddrV4> {
        let proxy = Some(PROXY).filter(|_| !self.0.is_empty());
        proxy.into_iter().chain(self.routes().iter().map(|route| route.inside)).collect()
    }

    fn address_inside(&self, host: &str) -> Option<Ipv4Addr> {
        match host.parse::<Ipv4Addr>() {
            Ok(address) => Some(address).filter(|it| !it.is_unspecified() && !it.is_multicast() && !it.is_broadcast()),
            Err(_) if host == "localhost" => Some(Ipv4Addr::LOCALHOST),
            Err(_) if host.contains(['*', ':']) => None,
            Err(_) => {
                let number = self.0.iter().position(|entry| entry.host == host)?;
                Some(Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + number as u32))
            }
        }
    }

    pub(crate) fn hosts_file(&self) -> String {
        let own_name = nix::unistd::gethostname().unwrap_or_default();
        let mut text = format!("127.0.0.1 localhost {}\n::1 localhost\n", own_name.display());
        for Entry { host, .. } in self.0.iter().filter(|entry| entry.host.parse::<IpAddr>().is_err()) {
            text.extend(self.address_inside(host).map(|address| format!("{address} {host}\n")));
        }
        text
    }

    pub(crate) fn proxy_variables(&self) -> Vec<(String, String)> {
        let url = format!("http://{PROXY}");
        let variables = [("HTTP_PROXY", url.as_str()), ("HTTPS_PROXY", &url), ("NO_PROXY", "localhost,127.0.0.1,::1")];
        let in_both_cases =
            |(name, value): (&str, &str)| [name.to_owned(), name.to_lowercase()].map(|name| (name, value.to_owned()));
        variables.into_iter().filter(|_| !self.0.is_empty()).flat_map(in_both_cases).collect()
    }
}

pub(crate) fn plain(host: &str) -> String {
    host.trim_matches(['[', ']']).trim_end_matches('.').to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(entry: &str, host: &str, port: u16, address: &str) -> bool {
        Hosts::new(&[entry.to_owned()]).allows(host, port, address.parse().unwrap())
    }

    #[test]
    fn an_entry_matches_its_host_its_port_or_its_domain() {
        let matches = |entry, host, port| allows(entry, host, port, "192.0.2.1");
        assert!(matches("Db.Test", "db.test.", 5432) && !matches("db.test", "mydb.test", 5432));
        assert!(matches("db:5432", "db", 5432) && !matches("db:5432", "db", 22) && !matches("db:x", "db", 22));
        assert!(matches("*.a.test", "b.c.a.test", 443) && !matches("*.a.test", "a.test", 443));
        assert!(!matches("*.a.test", "evila.test", 443) && !matches("*", "a.test", 443));
        assert!(matches("[2001:db8::1]:80", "[2001:db8::1]", 80) && !matches("*.2.1", "192.0.2.1", 80));
    }

    #[test]
    fn a_name_does_not_lead_to_this_machine_or_its_link_unasked() {
        for address in ["127.0.0.1", "::ffff:127.0.0.1", "0.0.0.0", "169.254.1.1", "fe80::1"] {
            assert!(!allows("*.a.test", "b.a.test", 80, address), "{address}");
        }
        assert!(allows("db", "db", 80, "127.0.0.1") && !allows("db", "db", 80, "169.254.1.1"));
        assert!(allows("169.254.1.1", "169.254.1.1", 80, "169.254.1.1"));
    }
}
