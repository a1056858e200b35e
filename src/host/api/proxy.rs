//! The recording proxy. It changes no body, relays each chunk at once, and records off to the side.

use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::mpsc::{self, Sender};
use std::task::{Context, Poll};
use std::thread::JoinHandle;
use std::time::SystemTime;

use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use hyper::body::{Body, Frame, Incoming, SizeHint};
use hyper::header::{CONNECTION, HOST};
use hyper::{HeaderMap, StatusCode};
use reqwest::Url;
use serde_json::Value;

use super::Received;
use super::encoding::Encodings;
use super::network::{Connection, root_cause};
use super::server::{BodyError, Response, Server, refuse};
use crate::request::BODY_LIMIT;
use crate::support::error::{Failure, Result};
use crate::support::numbers::MIB;
use crate::support::terminal;

/// How much of a reply is kept in order to read its usage.
const REPLY_LIMIT: u64 = 32 * MIB;

/// These describe one connection, not the message.
const HOP_BY_HOP: [&str; 7] = [
    "connection",
    "keep-alive",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
    "expect",
];

/// How the upstream answered.
pub struct UpstreamOutcome {
    pub status: u16,
    pub message_id: Option<String>,
    pub usage: Option<Value>,
}

pub struct Proxy {
    server: Option<Server>,
    recorder: Option<JoinHandle<()>>,
}

struct Exchange {
    at: SystemTime,
    headers: HeaderMap,
    body: Bytes,
    status: u16,
    reply_encodings: Encodings,
    reply: Vec<u8>,
}

impl Proxy {
    /// `record` runs on a thread of its own once a reply has ended, so a slow disk delays no request.
    pub fn start(
        address: SocketAddr,
        upstream: Connection,
        mut record: impl FnMut(&Received, UpstreamOutcome) + Send + 'static,
    ) -> Result<Self> {
        let passwords = upstream.passwords.clone();
        let (sender, exchanges) = mpsc::channel::<Exchange>();
        let server = Server::start(address, move |request| {
            forward(request, upstream.clone(), sender.clone())
        })?;
        let recorder = std::thread::spawn(move || {
            for exchange in exchanges {
                match Received::hiding(
                    &passwords,
                    exchange.at,
                    &exchange.headers,
                    exchange.body.clone(),
                ) {
                    Ok(received) => record(&received, exchange.outcome()),
                    Err(failure) => {
                        terminal::warn(&format!("a request was passed on but not saved: {failure}"))
                    }
                }
            }
        });
        Ok(Self { server: Some(server), recorder: Some(recorder) })
    }

    pub fn url(&self) -> String {
        self.server.as_ref().map(Server::url).unwrap_or_default()
    }
}

impl Drop for Proxy {
    /// Ending the server ends each open exchange, and the recorder then works off what is left.
    fn drop(&mut self) {
        self.server = None;
        let _ = self.recorder.take().map(JoinHandle::join);
    }
}

pub fn parse_upstream(url: &str) -> Result<Url> {
    // The message leaves the URL out, since it may hold a password.
    let parsed = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    parsed.ok_or_else(|| {
        Failure::new("the upstream is no http or https URL").hint("write it as https://HOST[/PATH]")
    })
}

fn end_to_end(mut headers: HeaderMap) -> HeaderMap {
    let named = headers
        .get(CONNECTION)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default()
        .to_lowercase();
    named.split(',').map(str::trim).chain(HOP_BY_HOP).for_each(|name| drop(headers.remove(name)));
    headers.remove(HOST);
    headers
}

async fn forward(
    request: hyper::Request<Incoming>,
    upstream: Connection,
    sender: Sender<Exchange>,
) -> Response {
    let (at, (head, body)) = (SystemTime::now(), request.into_parts());
    let body = match Limited::new(body, BODY_LIMIT as usize).collect().await {
        Ok(body) => body.to_bytes(),
        Err(error) => return refuse(StatusCode::PAYLOAD_TOO_LARGE, &format!("trimtab: {error}")),
    };
    let exchange = Received::is_wanted(&head).then(|| {
        let (headers, body) = (head.headers.clone(), body.clone());
        Exchange {
            at,
            headers,
            body,
            status: 0,
            reply_encodings: Encodings::default(),
            reply: Vec::new(),
        }
    });
    let mut tap = Tap { exchange, sender };

    let url = upstream.url_of(head.uri.path(), head.uri.query());
    let reply = match upstream
        .client
        .request(head.method, url)
        .headers(end_to_end(head.headers))
        .body(body)
        .send()
        .await
    {
        Ok(reply) => hyper::Response::from(reply),
        Err(error) => {
            let cause = root_cause(error);
            return refuse(
                StatusCode::BAD_GATEWAY,
                &format!("trimtab cannot reach the upstream: {cause}"),
            );
        }
    };
    let (head, body) = reply.into_parts();
    if let Some(exchange) = &mut tap.exchange {
        exchange.status = head.status.as_u16();
        exchange.reply_encodings = Encodings::named_in(&head.headers);
    }
    let mut response = Response::new(Tapped { body, tap }.boxed_unsync());
    (*response.status_mut(), *response.headers_mut()) = (head.status, end_to_end(head.headers));
    response
}

/// Hands its exchange to the recorder however that ends: complete, failed or abandoned.
struct Tap {
    exchange: Option<Exchange>,
    sender: Sender<Exchange>,
}

impl Drop for Tap {
    fn drop(&mut self) {
        if let Some(exchange) = self.exchange.take() {
            let _ = self.sender.send(exchange);
        }
    }
}

struct Tapped {
    body: reqwest::Body,
    tap: Tap,
}

impl Body for Tapped {
    type Data = Bytes;
    type Error = BodyError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BodyError>>> {
        let polled = Pin::new(&mut self.body).poll_frame(context);
        if let (Poll::Ready(Some(Ok(frame))), Some(exchange)) = (&polled, &mut self.tap.exchange)
            && (exchange.reply.len() as u64) < REPLY_LIMIT
        {
            exchange.reply.extend_from_slice(frame.data_ref().map_or(&[][..], |data| data));
        }
        polled.map_err(BodyError::from)
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Exchange {
    /// A stream gives the usage in `message_start`, and corrects it in `message_delta`.
    fn outcome(self) -> UpstreamOutcome {
        let reply = self.reply_encodings.unpack_what_is_there(self.reply, REPLY_LIMIT);
        let text = String::from_utf8_lossy(&reply);
        let events = text.lines().filter_map(|line| line.strip_prefix("data:")).chain([&*text]);
        let mut outcome = UpstreamOutcome { status: self.status, message_id: None, usage: None };
        for event in events
            .filter(|event| event.contains("\"usage\""))
            .filter_map(|event| serde_json::from_str::<Value>(event).ok())
        {
            let message = event.get("message").unwrap_or(&event);
            outcome.message_id = outcome.message_id.or(message["id"].as_str().map(str::to_owned));
            for (key, count) in message["usage"]
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(_, count)| !count.is_null())
            {
                outcome.usage.get_or_insert(Value::Null)[key] = count.clone();
            }
        }
        outcome
    }
}
