//! A loopback server that plays a gateway or a forward proxy, with or without TLS.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use crate::packing::pack;
use crate::support::{Ran, World};

pub const INPUT_TOKENS: u64 = 4321;

#[derive(Clone, Default)]
pub struct Behaviour {
    pub tls: Option<Arc<ServerConfig>>,
    pub reply_encoding: Option<&'static str>,
    pub rejects_requests: bool,
}

pub struct Gateway {
    pub url: String,
    seen: Arc<Mutex<Vec<String>>>,
}

impl Gateway {
    pub fn plain() -> Self {
        Self::start(Behaviour::default())
    }

    pub fn start(behaviour: Behaviour) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if behaviour.tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let seen = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&seen);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let behaviour = behaviour.clone();
                let log = Arc::clone(&log);
                std::thread::spawn(move || serve(stream, &behaviour, &log));
            }
        });
        Self { url, seen }
    }

    /// The target and the credentials of each Messages request since the last call.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }
}

fn serve(stream: TcpStream, behaviour: &Behaviour, log: &Mutex<Vec<String>>) -> Option<()> {
    let Some(config) = &behaviour.tls else {
        let (target, login) = answer(&stream, behaviour, log)?;
        return tunnel(stream, &target, &login, log);
    };
    let connection = ServerConnection::new(Arc::clone(config)).unwrap();
    answer(StreamOwned::new(connection, stream), behaviour, log).map(drop)
}

/// Answers requests until the stream ends, or until a CONNECT, whose target and login it returns.
fn answer(
    stream: impl Read + Write,
    behaviour: &Behaviour,
    log: &Mutex<Vec<String>>,
) -> Option<(String, String)> {
    let mut stream = BufReader::new(stream);
    loop {
        let lines = stream.by_ref().lines().map_while(Result::ok);
        let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        let header = |wanted: &str| {
            let mut fields = head.iter().filter_map(|line| line.split_once(": "));
            fields.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map_or("", |field| field.1)
        };
        let (method, rest) = head.first()?.split_once(' ')?;
        let (target, _) = rest.split_once(' ')?;
        if method == "CONNECT" {
            return Some((target.into(), header("proxy-authorization").into()));
        }
        stream.read_exact(&mut vec![0; header("content-length").parse().unwrap_or(0)]).ok()?;
        if method == "POST" {
            let credentials = ["x-api-key", "authorization", "proxy-authorization"].map(header);
            log.lock().unwrap().push(format!("{target} {credentials:?}"));
        }
        let mut reply = b"HTTP/1.1 400 Bad Request\r\ncontent-length: 0\r\n\r\n".to_vec();
        if method == "POST" && !behaviour.rejects_requests {
            reply = success(behaviour.reply_encoding.unwrap_or("identity"));
        }
        stream.get_mut().write_all(&reply).ok()?;
        stream.get_mut().flush().ok()?;
    }
}

fn tunnel(client: TcpStream, target: &str, login: &str, log: &Mutex<Vec<String>>) -> Option<()> {
    assert!(target.starts_with("127.0.0.1:"), "{target}");
    log.lock().unwrap().push(format!("CONNECT {target} {login}"));
    let server = TcpStream::connect(target).ok()?;
    (&client).write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
    std::thread::scope(|scope| {
        scope.spawn(|| std::io::copy(&mut &client, &mut &server));
        std::io::copy(&mut &server, &mut &client).ok().map(drop)
    })
}

fn success(encoding: &str) -> Vec<u8> {
    let usage = json!({"input_tokens": INPUT_TOKENS, "output_tokens": 1});
    let message = json!({"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage});
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "pong"}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 7}}),
        json!({"type": "message_stop"}),
    ];
    let events =
        events.map(|data| format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap()));
    let body = pack(encoding, events.concat().as_bytes());
    let head = format!(
        "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-encoding: {encoding}\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    [head.as_bytes(), &body].concat()
}

/// Makes `NAME.pem` and `NAME.key` for 127.0.0.1: `ca` and `stranger` are self-signed authorities,
/// and `ca` signs `server` and `client`. `elsewhere` is self-signed for another name.
pub fn make_certificates(world: &World) {
    let script = r#"set -e
        key() { openssl ecparam -name prime256v1 -genkey -noout -out $1.key; openssl req -new -key $1.key -subj /CN=$1 -out $1.csr; }
        sign() { printf 'subjectAltName=%s\nbasicConstraints=CA:%s\n' $2 $3 > ext; name=$1; shift 3
                 openssl x509 -req -sha256 -in $name.csr -extfile ext -out $name.pem "$@"; }
        for name in ca stranger; do key $name; sign $name IP:127.0.0.1 TRUE -signkey $name.key; done
        key elsewhere; sign elsewhere DNS:elsewhere.invalid TRUE -signkey elsewhere.key
        for name in server client; do key $name; sign $name IP:127.0.0.1 FALSE -CA ca.pem -CAkey ca.key -CAcreateserial; done
        openssl pkey -in client.key -aes128 -passout pass:words -out locked.key"#;
    Ran::run(world.command("sh").args(["-c", script]).current_dir(world.path(""))).ok();
}

/// Shows the certificate `name`, and demands of clients one signed by `client_authority`.
pub fn over_tls(world: &World, name: &str, client_authority: Option<&str>) -> Gateway {
    #[expect(deprecated, reason = "ring is the provider that the package builds")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let certificate =
        |name| CertificateDer::from_pem_file(world.path(&format!("{name}.pem"))).unwrap();
    let mut verifier = WebPkiClientVerifier::no_client_auth();
    if let Some(authority) = client_authority {
        let mut roots = RootCertStore::empty();
        roots.add(certificate(authority)).unwrap();
        verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(&provider))
            .build()
            .unwrap();
    }
    let key = PrivateKeyDer::from_pem_file(world.path(&format!("{name}.key"))).unwrap();
    let builder =
        ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let config = builder
        .unwrap()
        .with_client_cert_verifier(verifier)
        .with_single_cert(vec![certificate(name)], key);
    Gateway::start(Behaviour { tls: Some(config.unwrap().into()), ..Behaviour::default() })
}
