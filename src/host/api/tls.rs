//! Trusts the certificates that the host trusts, and shows the client certificate that it shows.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};

use super::Variables;
use crate::support::error::{Failure, Result};
use crate::support::terminal;

const STORES: &str = "CLAUDE_CODE_CERT_STORE";
const SYSTEM_FILE: &str = "SSL_CERT_FILE";
const SYSTEM_FOLDERS: &str = "SSL_CERT_DIR";
const EXTRA_FILE: &str = "NODE_EXTRA_CA_CERTS";
const VERIFY: &str = "NODE_TLS_REJECT_UNAUTHORIZED";
const CLIENT_CERT: &str = "CLAUDE_CODE_CLIENT_CERT";
const CLIENT_KEY: &str = "CLAUDE_CODE_CLIENT_KEY";

pub const VARIABLES: [&str; 7] =
    [STORES, SYSTEM_FILE, SYSTEM_FOLDERS, EXTRA_FILE, VERIFY, CLIENT_CERT, CLIENT_KEY];

fn provider() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds")]
    Arc::new(rustls::crypto::ring::default_provider())
}

/// For a client that makes no TLS connection. It spares loading the system's certificates.
pub fn config_trusting_nothing() -> Result<ClientConfig> {
    let builder =
        ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
    Ok(builder.with_root_certificates(RootCertStore::empty()).with_no_client_auth())
}

pub fn config(variables: &Variables) -> Result<ClientConfig> {
    let verifier = Arc::new(Verifier::new(variables)?);
    let builder = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(verifier);
    let (Some(cert_path), Some(key_path)) = (variables.get(CLIENT_CERT), variables.get(CLIENT_KEY))
    else {
        return Ok(builder.with_no_client_auth());
    };
    let chain = read_certificates(cert_path).map_err(|failure| failure.within(CLIENT_CERT))?;
    // The parser's own error could quote the key.
    let key = PrivateKeyDer::from_pem_file(key_path).map_err(|_| {
        Failure::new(format!("{CLIENT_KEY}: found no unencrypted PEM key in {key_path}"))
            .hint("trimtab cannot use a passphrase; name a copy that `openssl pkey` has decrypted")
    })?;
    builder.with_client_auth_cert(chain, key).map_err(|error| {
        Failure::new(format!("cannot use {cert_path} with {key_path}: {error}"))
            .hint("check that they belong together, and that the certificate is X.509 version 3")
    })
}

fn read_certificates(path: &str) -> Result<Vec<CertificateDer<'static>>> {
    let unusable = |failure: Failure| failure.hint("name a PEM file of certificates");
    let pem = fs_err::read(path).map_err(|error| unusable(error.into()))?;
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(&pem).flatten().collect();
    if certificates.is_empty() {
        return Err(unusable(Failure::new(format!("{path} holds no certificate"))));
    }
    Ok(certificates)
}

fn trusted_certificates(variables: &Variables) -> Vec<CertificateDer<'static>> {
    let stores = variables.get(STORES).map(|list| list.to_lowercase()).unwrap_or_default();
    let names = |store| stores.split(',').any(|name| name.trim() == store);
    let is_default = !names("bundled") && !names("system");

    let mut trusted = Vec::new();
    if is_default || names("bundled") {
        trusted.extend_from_slice(webpki_root_certs::TLS_SERVER_ROOT_CERTS);
    }
    if is_default || names("system") {
        trusted.extend(system_certificates(variables));
    }
    match variables.get(EXTRA_FILE).map(|path| read_certificates(path)) {
        Some(Ok(extra)) => trusted.extend(extra),
        // The host goes on without them too.
        Some(Err(failure)) => terminal::warn(&format!("{EXTRA_FILE} is ignored: {failure}")),
        None => {}
    }
    trusted
}

fn system_certificates(variables: &Variables) -> Vec<CertificateDer<'static>> {
    let mut found = rustls_native_certs::load_native_certs().certs;
    // That call sees only our own environment, and a settings file may have set these.
    let file = variables.get(SYSTEM_FILE).map(Path::new);
    found.extend(rustls_native_certs::load_certs_from_paths(file, None).certs);
    for folder in variables.get(SYSTEM_FOLDERS).into_iter().flat_map(std::env::split_paths) {
        found.extend(rustls_native_certs::load_certs_from_paths(None, Some(&folder)).certs);
    }
    found
}

/// The standard check, with the two exceptions that the host makes.
#[derive(Debug)]
struct Verifier {
    standard: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
    accepts_any: bool,
}

impl Verifier {
    fn new(variables: &Variables) -> Result<Self> {
        let trusted = trusted_certificates(variables);
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let builder = WebPkiServerVerifier::builder_with_provider(roots.into(), provider());
        let standard = builder.build().map_err(|_| {
            Failure::new("found no certificate authority to trust")
                .hint(format!("check {STORES} and {SYSTEM_FILE}"))
        })?;
        let accepts_any = variables.get(VERIFY).is_some_and(|value| value == "0");
        Ok(Self { standard, trusted, accepts_any })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.accepts_any {
            return Ok(ServerCertVerified::assertion());
        }
        match self.standard.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // `openssl req -x509` marks a self-signed certificate as an authority, and webpki lets no
            // server show one. It has checked the dates by then, which leaves the name.
            Err(error) if is_authority_as_server(&error) && self.trusted.contains(certificate) => {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.standard.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.standard.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.standard.supported_verify_schemes()
    }
}

fn is_authority_as_server(error: &Error) -> bool {
    let Error::InvalidCertificate(CertificateError::Other(other)) = error else { return false };
    matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
}
