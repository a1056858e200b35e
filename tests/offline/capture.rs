//! `capture` and its proxy. Every upstream here is on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use serde_json::json;

use crate::packing::pack;
use crate::ran::Ran;
use crate::scratch::{BINARY, PATIENCE, SETTINGS, Scratch};

const TOKEN: &str = "dummy-bearer-token-0123456789";
const BODY: &str = "{\"messages\" :[{\"content\":[{\"type\":\"thinking\",\"signature\":\"a\\/b\",\"thinking\":\"\\u00e9\"}],\"role\":\"assistant\"}],\n \"temperature\":1.0,\"model\":\"m\"}";

struct Listening {
    proxy: Child,
    address: String,
    upstream: TcpListener,
}

impl Listening {
    fn start(home: &Scratch) -> Self {
        let upstream = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/base", upstream.local_addr().unwrap());
        let args = ["capture", "--listen", "127.0.0.1:0", "--upstream", &url, "--out", "out"];
        let mut proxy = home.command(BINARY, "").args(args).stderr(Stdio::piped()).spawn().unwrap();
        let line = read_through(proxy.stderr.as_mut().unwrap(), b"\n");
        let address = String::from_utf8(line)
            .unwrap()
            .split("http://")
            .nth(1)
            .unwrap()
            .split(';')
            .next()
            .unwrap()
            .into();
        Self { proxy, address, upstream }
    }

    /// Sends a request, and returns both ends with what the upstream got.
    fn send(&self, body: &str) -> (TcpStream, TcpStream, String) {
        let mut client = TcpStream::connect(&self.address).unwrap();
        let head = format!(
            "POST /v1/messages?beta=true HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {TOKEN}\r\nanthropic-beta: oauth-1\r\n\
             x-unheard-of: {TOKEN}\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        client.write_all((head + body).as_bytes()).unwrap();
        let mut server = self.upstream.accept().unwrap().0;
        [&client, &server].iter().for_each(|end| end.set_read_timeout(Some(PATIENCE)).unwrap());
        let got = String::from_utf8(read_through(&mut server, body.as_bytes())).unwrap();
        (client, server, got)
    }

    fn stop(&mut self, home: &Scratch) -> Ran {
        Ran::run(home.command("/bin/sh", "-c").arg(format!("kill -INT {}", self.proxy.id()))).ok();
        let stderr = std::io::read_to_string(self.proxy.stderr.take().unwrap()).unwrap();
        Ran { code: self.proxy.wait().unwrap().code().unwrap(), stdout: String::new(), stderr }
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        let _ = (self.proxy.kill(), self.proxy.wait());
    }
}

fn read_through(source: &mut impl Read, end: &[u8]) -> Vec<u8> {
    let (mut bytes, mut byte) = (Vec::new(), [0]);
    while !bytes.ends_with(end) {
        source.read_exact(&mut byte).unwrap();
        bytes.extend(byte);
    }
    bytes
}

#[test]
fn bytes_headers_and_each_chunk_pass_unchanged_and_no_credential_is_saved() {
    let home = Scratch::new();
    let mut listening = Listening::start(&home);
    let (mut client, mut server, got) = listening.send(BODY);
    for line in [
        "POST /base/v1/messages?beta=true HTTP",
        &format!("authorization: Bearer {TOKEN}\r"),
        "anthropic-beta: oauth-1\r",
        "x-unheard-of: ",
    ] {
        assert!(got.contains(line), "{got}");
    }

    server.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nanthropic-ratelimit-x: 7\r\ntransfer-encoding: chunked\r\n\r\n").unwrap();
    assert!(
        String::from_utf8(read_through(&mut client, b"\r\n\r\n"))
            .unwrap()
            .contains("anthropic-ratelimit-x: 7")
    );
    // The next chunk is sent only once the last has arrived, so any buffering would hang here.
    for chunk in [
        &b"event: ping\ndata: {}\n\n"[..],
        b"data: {\"message\":{\"usage\":{\"input_tokens\":3,\"output_tokens\":1}}}\n\ndata: \"caf\xc3",
        b"\xa9\"\n\ndata: {\"usage\":{\"output_tokens\":159}}\n\n",
    ] {
        server.write_all(&[format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat()).unwrap();
        read_through(&mut client, chunk);
    }
    drop((client, server));

    let (mut client, mut server, _) =
        listening.send(&json!({"messages": [{"role": "user", "content": TOKEN}]}).to_string());
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packer.write_all(br#"{"usage": {"input_tokens": 8}}"#).unwrap();
    let packed = packer.finish().unwrap();
    let head = format!(
        "HTTP/1.1 429 Slow\r\ncontent-encoding: gzip\r\nretry-after: 3\r\ncontent-length: {}\r\n\r\n",
        packed.len()
    );
    server.write_all(&[head.as_bytes(), &packed].concat()).unwrap();
    let reply = String::from_utf8_lossy(&read_through(&mut client, &packed)).into_owned();
    assert!(
        ["HTTP/1.1 429", "content-encoding: gzip", "retry-after: 3"]
            .iter()
            .all(|line| reply.contains(line))
    );

    assert!(
        !listening
            .stop(&home)
            .ok()
            .says("saved 2 requests")
            .says("Remote Control")
            .stderr
            .contains(TOKEN)
    );
    let mut saved = ["0001", "0002"].map(|number| home.read(&format!("out/{number}-side.json")));
    saved.sort_by_key(|text| !text.contains(BODY));
    assert!(
        saved[0].contains(BODY)
            && saved[0].contains(r#""usage":{"input_tokens":3,"output_tokens":159}"#)
    );
    assert!(saved[1].contains(r#""input_tokens":8"#) && !saved.concat().contains(TOKEN));
    assert_eq!(
        fs_err::metadata(home.path("out/0001-side.json")).unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn a_folder_that_takes_no_more_files_stops_no_request() {
    let home = Scratch::new();
    let mut listening = Listening::start(&home);
    fs_err::remove_dir(home.path("out")).unwrap();
    home.write("out", "");
    for _ in 0..2 {
        let (mut client, mut server, _) = listening.send(BODY);
        server
            .write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 4\r\n\r\nfine")
            .unwrap();
        read_through(&mut client, b"fine");
    }
    let ran = listening.stop(&home).exits(2).says("no request was captured");
    assert_eq!(ran.stderr.matches("could not be saved").count(), 1);
}

#[test]
fn only_loopback_is_listened_on() {
    let args = ["capture", "--listen", "0.0.0.0:0", "--upstream", "http://127.0.0.1:9"];
    Scratch::new().trimtab(&args).exits(2).says("not a loopback address");
}

#[test]
fn tool_search_is_set_only_when_unset_and_never_on_foundry() {
    let home = Scratch::new();
    let host = home.script("telltale", "echo \"search=$ENABLE_TOOL_SEARCH.\"");
    for (name, value, expected) in [
        ("UNRELATED", "1", "search=true."),
        ("ENABLE_TOOL_SEARCH", "false", "search=false."),
        ("CLAUDE_CODE_USE_FOUNDRY", "1", "search=."),
    ] {
        Ran::run(home.command(BINARY, "").env(name, value).args(["capture", "--host", &host]))
            .exits(2)
            .says(expected);
    }
}

#[test]
fn a_killed_capture_leaves_the_settings_as_they_were() {
    let home = Scratch::new();
    home.write(SETTINGS, "{ \"model\":\"opus\" }\r\n");
    let host = home.script("waiting", "echo started; read -r line");
    let mut command = home.command(BINARY, "");
    command
        .args(["capture", "--host", &host, "--", "-p", "hi"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut capture = command.spawn().unwrap();
    assert_eq!(
        BufReader::new(capture.stdout.take().unwrap()).lines().next().unwrap().unwrap(),
        "started"
    );
    capture.kill().unwrap();
    capture.wait().unwrap();
    assert_eq!(home.read(SETTINGS), "{ \"model\":\"opus\" }\r\n");
    assert_eq!(fs_err::read_dir(home.path(".claude")).unwrap().count(), 1);
}

#[test]
fn requests_in_every_encoding_pass_unchanged_and_are_saved() {
    let home = Scratch::new();
    let mut listening = Listening::start(&home);
    let body = json!({"model": "m", "messages": [{"role": "user", "content": "hi"}]}).to_string();
    for encoding in ["gzip", "deflate", "br", "zstd"] {
        let packed = pack(encoding, body.as_bytes());
        let mut client = TcpStream::connect(&listening.address).unwrap();
        let head = format!(
            "POST /v1/messages HTTP/1.1\r\nhost: x\r\nconnection: close\r\ncontent-encoding: {encoding}\r\ncontent-length: {}\r\n\r\n",
            packed.len()
        );
        client.write_all(&[head.as_bytes(), &packed].concat()).unwrap();
        let (mut server, _) = listening.upstream.accept().unwrap();
        server.set_read_timeout(Some(PATIENCE)).unwrap();
        read_through(&mut server, &packed);
        server
            .write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 0\r\n\r\n")
            .unwrap();
        client.read_to_end(&mut Vec::new()).unwrap();
    }
    listening.stop(&home).ok().says("saved 4 requests");
    for number in 1..=4 {
        assert!(home.read(&format!("out/000{number}-side.json")).contains(&body));
    }
}
