//! `sslmode` and `sslrootcert`, with the meanings that libpq gives them. tokio-postgres reads neither in full.

use percent_encoding::percent_decode_str;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_cert_signed_by_trust_anchor};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use std::sync::Arc;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

/// The URL without those two, and what they ask for.
pub fn split(url: &str) -> Result<(String, SslMode, MakeRustlsConnect), String> {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let mut pairs = Vec::from_iter(query.split('&').filter(|pair| !pair.is_empty()));
    let mut take = |name: &str| {
        let pair = pairs.extract_if(.., |pair| pair.starts_with(name)).last()?;
        Some(percent_decode_str(&pair[name.len()..]).decode_utf8_lossy().into_owned())
    };
    let (mode, roots) = (take("sslmode=").map(|mode| mode.to_lowercase()), take("sslrootcert="));
    let mode = mode.as_deref().unwrap_or(if roots.is_some() { "verify-full" } else { "prefer" });
    let asked = match mode {
        "disable" => SslMode::Disable,
        "allow" | "prefer" => SslMode::Prefer,
        "require" | "verify-ca" | "verify-full" => SslMode::Require,
        _ => return Err("its sslmode must be disable, prefer, require, verify-ca or verify-full".to_owned()),
    };
    let provider = Arc::new(glassbox_http::tls_provider());
    let builder = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| error.to_string())?;
    let verifier: Arc<dyn ServerCertVerifier> = match (roots.as_deref(), mode) {
        (Some("system"), _) | (None, "verify-ca" | "verify-full") => {
            Arc::new(rustls_platform_verifier::Verifier::new(provider).map_err(|error| error.to_string())?)
        }
        (Some(path), _) => Arc::new(Verifier { trusted: Some(Trusted::read(path, mode == "verify-full")?), provider }),
        (None, _) => Arc::new(Verifier { trusted: None, provider }),
    };
    let config = builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth();
    let url = if pairs.is_empty() { address.to_owned() } else { format!("{address}?{}", pairs.join("&")) };
    Ok((url, asked, MakeRustlsConnect::new(config)))
}

#[derive(Debug)]
struct Verifier {
    /// None takes any certificate: the connection is encrypted, but the server is not known.
    trusted: Option<Trusted>,
    provider: Arc<CryptoProvider>,
}

#[derive(Debug)]
struct Trusted {
    certificates: Vec<CertificateDer<'static>>,
    roots: Arc<RootCertStore>,
    checks_name: bool,
}

impl Trusted {
    fn read(path: &str, checks_name: bool) -> Result<Trusted, String> {
        let certificates = CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let certificates = certificates.map_err(|error| format!("its sslrootcert {path} cannot be read: {error}"))?;
        let mut roots = RootCertStore::empty();
        match roots.add_parsable_certificates(certificates.clone()) {
            (0, _) => Err(format!("its sslrootcert {path} holds no certificate; give a PEM file")),
            _ => Ok(Trusted { certificates, roots: roots.into(), checks_name }),
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        // A self-signed one is trusted by being listed itself, which rustls would not accept.
        match self.trusted.as_ref().filter(|trusted| !trusted.certificates.contains(own)) {
            Some(Trusted { roots, checks_name: true, .. }) => {
                let verifier =
                    WebPkiServerVerifier::builder_with_provider(roots.clone(), self.provider.clone()).build();
                let verifier = verifier.map_err(|error| rustls::Error::General(error.to_string()))?;
                verifier.verify_server_cert(own, chain, name, ocsp, now)?;
            }
            Some(Trusted { roots, .. }) => {
                let (own, algorithms) =
                    (ParsedCertificate::try_from(own)?, self.provider.signature_verification_algorithms.all);
                verify_server_cert_signed_by_trust_anchor(&own, roots, chain, now, algorithms)?;
            }
            None => {}
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signed, &self.provider.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
