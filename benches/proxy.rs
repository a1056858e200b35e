//! What the proxy adds to the first byte of a 270 KB request, and how long `inspect` takes on 10 MB.

mod support;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::{BINARY, median};
use trimtab::support::error::{Failure, Result};
use trimtab::support::terminal::print;

const ROUNDS: usize = 500;
const REPLY: &[u8] =
    b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncontent-length: 10\r\n\r\ndata: {}\n\n";

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let trimtab = || {
        let mut command = Command::new(BINARY);
        command
            .env_clear()
            .env("HOME", scratch.path())
            .current_dir(scratch.path())
            .stdout(Stdio::null());
        command
    };
    let body = conversation(270_000);
    let request = format!(
        "POST /v1/messages HTTP/1.1\r\nhost: x\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    let upstream = serve(body.len())?;
    let args = ["capture", "--listen", "127.0.0.1:0", "--upstream", &format!("http://{upstream}")];
    let mut proxy = trimtab().args(args).stderr(Stdio::piped()).spawn()?;
    let mut said = String::new();
    proxy.stderr.as_mut().map(|stderr| BufReader::new(stderr).read_line(&mut said)).transpose()?;
    let address = said.split(['/', ';']).nth(2).ok_or_else(|| Failure::new(said.clone()))?;

    let mut routes =
        [(TcpStream::connect(&upstream)?, Vec::new()), (TcpStream::connect(address)?, Vec::new())];
    for _ in 0..ROUNDS {
        for (stream, times) in &mut routes {
            times.push(first_byte(stream, request.as_bytes())?);
            // A real reply takes seconds, in which the last request is saved.
            std::thread::sleep(Duration::from_millis(5));
        }
    }
    let status = fs_err::read_to_string(format!("/proc/{}/status", proxy.id())).unwrap_or_default();
    proxy.kill()?;
    proxy.wait()?;
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown").trim();
    let [direct, proxied] = routes.map(|(_, times)| median(times));
    print(&format!(
        "first byte: direct {direct:.2?}, proxied {proxied:.2?}, added {:.2?}; peak memory {peak}",
        proxied - direct
    ))?;

    fs_err::write(scratch.path().join("large.json"), conversation(10_000_000))?;
    let inspect = |_| {
        let start = Instant::now();
        trimtab()
            .args(["inspect", "large.json"])
            .status()?
            .success()
            .then(|| start.elapsed())
            .ok_or_else(|| Failure::new("inspect failed"))
    };
    print(&format!("inspect of 10 MB: {:.0?}", median((0..9).map(inspect).collect::<Result<_>>()?)))
}

fn conversation(bytes: usize) -> String {
    let round = |n: usize| {
        let output = format!("let value_{n} = \"some source code\";\n").repeat(50);
        [
            json!({"role": "assistant", "content": [{"type": "tool_use", "id": n.to_string(), "name": "Read", "input": {"file_path": "a.rs"}}]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": n.to_string(), "content": output}]}),
            json!({"role": "system", "content": format!("Reminder number {n}.")}),
        ]
    };
    let mut size = 0;
    let messages = (0..).flat_map(round).take_while(|message| {
        size += message.to_string().len() + 1;
        size < bytes
    });
    json!({"model": "m", "messages": messages.collect::<Vec<Value>>()}).to_string()
}

/// An upstream that reads each request and answers at once.
fn serve(body_length: usize) -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?.to_string();
    let answer = move |stream: TcpStream| -> std::io::Result<()> {
        let (mut reader, mut body) = (BufReader::new(&stream), vec![0; body_length]);
        loop {
            reader.by_ref().lines().map_while(Result::ok).find(String::is_empty);
            reader.read_exact(&mut body)?;
            (&stream).write_all(REPLY)?;
        }
    };
    std::thread::spawn(move || {
        listener
            .incoming()
            .flatten()
            .for_each(|stream| drop(std::thread::spawn(move || answer(stream))))
    });
    Ok(address)
}

fn first_byte(stream: &mut TcpStream, request: &[u8]) -> Result<Duration> {
    stream.set_nodelay(true)?;
    let start = Instant::now();
    stream.write_all(request)?;
    stream.read_exact(&mut [0])?;
    let elapsed = start.elapsed();
    stream.read_exact(&mut [0; REPLY.len() - 1])?;
    Ok(elapsed)
}
