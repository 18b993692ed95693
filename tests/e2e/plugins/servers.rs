//! Servers on loopback to install from.

use crate::support::{Project, eventually};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};
use std::sync::Arc;

/// Writes `cert.pem` and `key.pem` for 127.0.0.1 into the project.
pub fn make_certificate(project: &Project) {
    let made = project.bare(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test -keyout key.pem \
         -out cert.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
    );
    assert!(made.status.success(), "{made:?}");
}

/// Serves HTTPS with the project's certificate until the tests end, and returns `127.0.0.1:PORT`.
/// `answer` gets the server's address and the head of a request.
pub fn https(project: &Project, answer: impl Fn(&str, &str) -> Vec<u8> + Send + 'static) -> String {
    let certificate = CertificateDer::from_pem_file(project.path("cert.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(project.path("key.pem")).unwrap();
    #[allow(deprecated, reason = "it picks ring, the one provider that is built")]
    let config = rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(vec![certificate], key);
    let (config, listener) = (Arc::new(config.unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = listener.local_addr().unwrap().to_string();
    let own = address.clone();
    let serve = move |socket: TcpStream| -> io::Result<()> {
        let mut stream = rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), socket);
        let (mut head, mut reader) = (String::new(), BufReader::new(&mut stream));
        while reader.read_line(&mut head)? > 2 {}
        stream.write_all(&answer(&own, &head))?;
        stream.conn.send_close_notify();
        stream.flush()
    };
    // A client that rejects the certificate ends its connection with an error.
    std::thread::spawn(move || listener.incoming().flatten().for_each(|socket| drop(serve(socket))));
    address
}

/// `head` is the status and any headers.
pub fn response(head: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {head}\r\nconnection: close\r\n\r\n").as_bytes(), body].concat()
}

/// Debian's `docker-registry`, on plain HTTP.
pub struct Registry {
    server: Child,
    pub address: String,
}

impl Registry {
    pub fn start(project: &Project) -> Registry {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let storage = format!("{{filesystem: {{rootdirectory: {:?}}}}}", project.path("registry"));
        project.write("registry.yml", format!("version: 0.1\nstorage: {storage}\nhttp: {{addr: {address:?}}}\n"));
        let mut command = project.program("docker-registry");
        let server =
            command.args(["serve", "registry.yml"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let registry = Registry { server, address };
        eventually("the registry listens", || TcpStream::connect(&registry.address).is_ok());
        registry
    }

    /// Pushes an artifact of one layer as `acme/tool:TAG`, and returns its manifest's hash.
    pub fn push(&self, tag: &str, media_type: &str, layer: &[u8]) -> String {
        for blob in [layer, b"{}"] {
            let started = self.send("POST /v2/acme/tool/blobs/uploads/", "text/plain", b"");
            let location = started.lines().find_map(|line| line.strip_prefix("Location: ")).unwrap();
            self.send(
                &format!("PUT {location}&digest=sha256:{}", super::sha256(blob)),
                "application/octet-stream",
                blob,
            );
        }
        let manifest = manifest(media_type, layer);
        self.send(&format!("PUT /v2/acme/tool/manifests/{tag}"), MANIFEST_TYPE, manifest.as_bytes());
        super::sha256(manifest)
    }

    fn send(&self, request: &str, content_type: &str, body: &[u8]) -> String {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        let headers =
            format!("host: {}\r\ncontent-type: {content_type}\r\ncontent-length: {}", self.address, body.len());
        socket.write_all(&[format!("{request} HTTP/1.0\r\n{headers}\r\n\r\n").as_bytes(), body].concat()).unwrap();
        let mut answer = String::new();
        socket.read_to_string(&mut answer).unwrap();
        assert!(answer.starts_with("HTTP/1.0 20"), "{request}: {answer}");
        answer
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";

pub fn manifest(media_type: &str, layer: &[u8]) -> String {
    let blob = |media_type: &str, bytes: &[u8]| serde_json::json!({"mediaType": media_type, "digest": format!("sha256:{}", super::sha256(bytes)), "size": bytes.len()});
    let (config, layer) = (blob("application/vnd.wasm.config.v0+json", b"{}"), blob(media_type, layer));
    serde_json::json!({"schemaVersion": 2, "mediaType": MANIFEST_TYPE, "config": config, "layers": [layer]}).to_string()
}
