//! What a command can connect to. Servers on this machine's loopback stand for those outside.

use super::{Site, configure, node};
use crate::support::{HttpServer, Project};
use serde_json::json;
use std::io::Read;
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

/// With its port.
fn server() -> (HttpServer, String) {
    let server = HttpServer::start(|_, _, reply| reply.json(200, &json!("reached")));
    let port = server.url.rsplit(':').next().unwrap().to_owned();
    (server, port)
}

fn fetch(port: &str) -> String {
    format!("curl -sSf --noproxy '*' http://127.0.0.1:{port}/")
}

fn connect(socket: &str) -> String {
    node(&format!(r#"require("net").connect("{socket}", () => process.exit())"#))
}

#[test]
fn deny_reaches_only_the_commands_own_servers() {
    let (outside, port) = server();
    let site = Site::start(Project::new(), json!({"network": "deny", "hosts": [format!("127.0.0.1:{port}")]}));
    site.prevents(&fetch(&port));
    assert_eq!(outside.requests().len(), 1, "only the attempt without confinement arrives");
    site.prevents(&format!("curl -sSf --noproxy '*' {}/healthz", site.service.url));
    site.succeeds("test $(wc -l </proc/net/route) -le 1 # its heading: there is no route");
    // On the very port that is taken outside.
    let own = format!(
        r#"require("http").createServer((_, reply) => reply.end("mine")).listen({port}, "127.0.0.1", async () => {{
            console.log(await (await fetch("http://127.0.0.1:{port}")).text()); process.exit() }})"#
    );
    assert!(site.succeeds(&node(&own)).contains("mine"));
}

#[test]
fn allow_known_reaches_the_remote_and_the_listed_hosts() {
    let [(_remote, remote), (listed_server, listed), (other_server, other)] = [(); 3].map(|()| server());
    let site = Site::start(super::committed(Project::new()), json!({}));
    let permissions =
        json!({"network": "allow-known", "hosts": [format!("localhost:{listed}")], "bash": {"allow": [""]}});
    let url = format!("http://127.0.0.1:{remote}/app.git");
    let repo = json!({"name": "app", "url": url, "workdir": site.project.dir(), "permissions": permissions});
    configure(&site.project, json!({}), json!({"repos": [repo]}));

    site.succeeds(&format!("{} && {}", fetch(&remote), fetch(&listed)));
    site.prevents(&fetch(&other));
    for flags in ["", "--proxytunnel"] {
        let by_proxy = |port| format!("curl -sS {flags} --noproxy '' --fail-with-body 'http://localhost:{port}/a?b'");
        assert!(site.succeeds(&by_proxy(&listed)).contains("reached"));
        assert_eq!(listed_server.requests().last().unwrap().path, "/a?b");
        let (has_succeeded, output) = site.attempt(&by_proxy(&other));
        assert!(!has_succeeded && output.contains("403"), "{output}");
    }
    assert_eq!(other_server.requests().len(), 1, "only the attempt without confinement arrives");
}

/// Nothing connects: the addresses only have to be there, inside.
#[test]
fn a_listed_name_or_address_has_a_listener_in_the_sandbox() {
    let hosts = ["db.example.test:5432", "192.0.2.7:6379", "*.example.test", "[2001:db8::1]:80"];
    let site = Site::start(Project::new(), json!({"network": "allow-known", "hosts": hosts}));
    let output = site.succeeds("getent hosts db.example.test && awk '{print $2}' /proc/net/tcp");
    for expected in ["127.77.0.1", "01004D7F:1538", "070200C0:18EB"] {
        assert!(output.contains(expected), "{output}");
    }
}

#[test]
fn the_hosts_unix_sockets_cannot_be_reached() {
    let project = Project::new();
    let (engine, name) = (project.dir().with_file_name("docker.sock"), format!("glassbox-test-{}", fastrand::u64(..)));
    let _engine = UnixListener::bind(&engine).unwrap();
    let _in_repository = UnixListener::bind(project.path("dev.sock")).unwrap();
    let _nameless = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let site = Site::start(project.with_env("DOCKER_HOST", &format!("unix://{}", engine.display())), json!({}));
    site.prevents(&connect(engine.to_str().unwrap()));
    site.prevents(&connect("dev.sock"));
    site.prevents(&format!(r#"python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("\0{name}")'"#));
    let own = r#"require("net").createServer().listen("/tmp/s", () => require("net").connect("/tmp/s", process.exit))"#;
    site.succeeds(&node(own));

    site.permit(json!({"mode": "read-write"}));
    site.prevents(&connect(engine.to_str().unwrap()));
    site.prevents(&connect("dev.sock"));
}

#[test]
fn a_listed_hosts_address_serves_no_other_site() {
    let (server, port) = server();
    let site = Site::start(Project::new(), json!({"network": "allow-known", "hosts": [format!("localhost:{port}")]}));
    for way in ["--noproxy '*'", "--noproxy ''", "--noproxy '' --proxytunnel"] {
        let output = site.succeeds(&format!("curl -sS {way} -H 'Host: other.test' http://localhost:{port}/"));
        assert!(output.contains("other.test") && output.contains("permissions.hosts"), "{output}");
    }
    assert_eq!(server.requests().len(), 0);

    // This one only notes who greets it.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let greetings =
        std::thread::spawn(move || [(); 2].map(|()| listener.accept().unwrap().0.read(&mut [0; 4096]).unwrap()));
    site.permit(json!({"network": "allow-known", "hosts": [format!("localhost:{port}")]}));
    let greet =
        |name| site.attempt(&format!("curl -sS --noproxy '*' --connect-to ::127.0.0.1: https://{name}:{port}/")).1;
    assert!(greet("other.test").contains("access denied") && !greet("localhost").contains("access denied"));
    assert_eq!(greetings.join().unwrap().map(|length| length > 0), [false, true]);
}
