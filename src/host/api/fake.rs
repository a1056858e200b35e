//! A fake Messages API that records each request and plays scripted replies.

use std::collections::VecDeque;
use std::mem::replace;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use http_body_util::{BodyExt, Limited};
use hyper::StatusCode;
use hyper::body::Incoming;
use hyper::header::HeaderName;
use serde_json::{Value, json};

use super::Received;
use super::server::{ANY_PORT, Response, Server, refuse, respond};
use crate::cache::model::Cache;
use crate::request::BODY_LIMIT;
use crate::request::origin::Class;
use crate::request::usage::Tokens;
use crate::support::error::Result;

#[derive(Clone, Debug)]
pub enum FakeReply {
    Message {
        blocks: Vec<Value>,
        usage: Value,
    },
    Error {
        status: u16,
        message: String,
    },
    /// The request stays open for as long as its sender waits.
    Silence,
    WithHeaders(Box<Self>, Vec<(&'static str, String)>),
}

impl FakeReply {
    pub fn blocks(blocks: Vec<Value>) -> Self {
        Self::Message { blocks, usage: json!({"input_tokens": 10, "output_tokens": 5}) }
    }

    pub fn text(text: &str) -> Self {
        Self::blocks(vec![json!({"type": "text", "text": text})])
    }

    pub fn call(tool: &str, input: Value) -> Self {
        Self::calls([(tool, input)])
    }

    pub fn calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let block = |(name, input)| json!({"type": "tool_use", "id": unique("toolu"), "name": name, "input": input});
        Self::blocks(calls.into_iter().map(block).collect())
    }

    /// Starts a general-purpose subagent and waits for it.
    pub fn delegate(task: &str) -> Self {
        let input = json!({"description": "Measure", "prompt": task, "run_in_background": false});
        Self::call("Agent", input)
    }

    #[must_use]
    pub fn billed(self, usage: Value) -> Self {
        match self {
            Self::Message { blocks, .. } => Self::Message { blocks, usage },
            other => other,
        }
    }

    #[must_use]
    pub fn with_headers(self, headers: Vec<(&'static str, String)>) -> Self {
        Self::WithHeaders(Box::new(self), headers)
    }
}

/// Bills replies as the cache model says, on a clock that moves on by `step` seconds with each request.
pub struct Billing {
    cache: Cache,
    now: i64,
    step: i64,
}

impl Billing {
    pub fn new(step: i64) -> Self {
        Self { cache: Cache::default(), now: 0, step }
    }

    pub fn wait(&mut self, seconds: i64) {
        self.now += seconds;
    }

    pub fn bill(&mut self, received: &Received, reply: FakeReply) -> (Tokens, FakeReply) {
        self.now += self.step;
        let tokens = self.cache.send(&received.request, self.now, None);
        let writes = json!({"ephemeral_5m_input_tokens": tokens.cache_write_5m, "ephemeral_1h_input_tokens": tokens.cache_write_1h});
        let usage = json!({
            "input_tokens": tokens.input, "output_tokens": 5, "cache_read_input_tokens": tokens.cache_read,
            "cache_creation_input_tokens": tokens.written(), "cache_creation": writes,
        });
        (tokens, reply.billed(usage))
    }
}

/// Replies for each class of request, in order. When a class has none left, it gets "ok".
#[derive(Default)]
pub struct Script {
    pub main: VecDeque<FakeReply>,
    pub subagent: VecDeque<FakeReply>,
    pub side: VecDeque<FakeReply>,
}

impl Script {
    pub fn main(replies: impl IntoIterator<Item = FakeReply>) -> Self {
        Self { main: replies.into_iter().collect(), ..Self::default() }
    }

    pub fn reply(&mut self, received: &Received) -> FakeReply {
        let replies = match received.class() {
            Class::Main => &mut self.main,
            Class::Subagent => &mut self.subagent,
            Class::Side => &mut self.side,
        };
        // The host asks a second time for a summary that lacks its tags.
        let is_summary = received.header("x-claude-code-request-class") == Some("compaction");
        let usual = if is_summary { "<summary>ok</summary>" } else { "ok" };
        replies.pop_front().unwrap_or_else(|| FakeReply::text(usual))
    }
}

struct FakeState {
    received: Vec<Received>,
    responder: Box<dyn FnMut(&Received) -> FakeReply + Send>,
}

pub struct FakeApi {
    server: Server,
    state: Arc<Mutex<FakeState>>,
}

impl FakeApi {
    pub fn playing(mut script: Script) -> Result<Self> {
        Self::answering(move |received| script.reply(received))
    }

    pub fn answering(
        responder: impl FnMut(&Received) -> FakeReply + Send + 'static,
    ) -> Result<Self> {
        let state = FakeState { received: Vec::new(), responder: Box::new(responder) };
        let state = Arc::new(Mutex::new(state));
        let shared = Arc::clone(&state);
        let server = Server::start(ANY_PORT, move |request| handle(request, Arc::clone(&shared)))?;
        Ok(Self { server, state })
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn received(&self) -> Vec<Received> {
        lock(&self.state).received.clone()
    }

    pub fn first(&self, class: Class) -> Option<Received> {
        lock(&self.state).received.iter().find(|received| received.class() == class).cloned()
    }
}

fn lock(state: &Mutex<FakeState>) -> MutexGuard<'_, FakeState> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

async fn handle(request: hyper::Request<Incoming>, state: Arc<Mutex<FakeState>>) -> Response {
    let (head, body) = request.into_parts();
    let at = SystemTime::now();
    if !Received::is_wanted(&head) {
        return refuse(StatusCode::NOT_FOUND, "the fake API serves POST /v1/messages only");
    }
    let received = match Limited::new(body, BODY_LIMIT as usize).collect().await {
        Ok(body) => Received::new(at, &head.headers, body.to_bytes()),
        Err(error) => return refuse(StatusCode::BAD_REQUEST, &error.to_string()),
    };
    let received = match received {
        Ok(received) => received,
        Err(failure) => return refuse(StatusCode::BAD_REQUEST, &failure.message),
    };
    let reply = {
        let mut state = lock(&state);
        let reply = (state.responder)(&received);
        state.received.push(received.clone());
        reply
    };
    response(&received, reply).await
}

async fn response(received: &Received, reply: FakeReply) -> Response {
    match reply {
        FakeReply::WithHeaders(reply, headers) => {
            let mut response = Box::pin(response(received, *reply)).await;
            for (name, value) in headers {
                response
                    .headers_mut()
                    .extend(value.parse().ok().map(|it| (HeaderName::from_static(name), it)));
            }
            response
        }
        FakeReply::Message { blocks, usage } => message(received, blocks, &usage),
        FakeReply::Error { status, message } => {
            refuse(StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST), &message)
        }
        FakeReply::Silence => std::future::pending().await,
    }
}

fn message(received: &Received, blocks: Vec<Value>, usage: &Value) -> Response {
    let has_call = blocks.iter().any(|block| block["type"] == "tool_use");
    let stop_reason = if has_call { "tool_use" } else { "end_turn" };
    let mut message = json!({
        "id": unique("msg"), "type": "message", "role": "assistant",
        "model": received.request.model(), "content": [], "stop_reason": null, "usage": usage,
    });
    if received.request.body().get("stream") != Some(&Value::Bool(true)) {
        message["content"] = blocks.into();
        message["stop_reason"] = stop_reason.into();
        return respond(StatusCode::OK, "application/json", message.to_string());
    }

    let mut stream = event("message_start", json!({"message": message}));
    for (index, mut block) in blocks.into_iter().enumerate() {
        let delta = take_delta(&mut block);
        stream += &event("content_block_start", json!({"index": index, "content_block": block}));
        stream += &event("content_block_delta", json!({"index": index, "delta": delta}));
        stream += &event("content_block_stop", json!({"index": index}));
    }
    let output = json!({"output_tokens": usage["output_tokens"]});
    stream +=
        &event("message_delta", json!({"delta": {"stop_reason": stop_reason}, "usage": output}));
    stream += &event("message_stop", json!({}));
    respond(StatusCode::OK, "text/event-stream", stream)
}

fn event(name: &str, mut data: Value) -> String {
    data["type"] = name.into();
    format!("event: {name}\ndata: {data}\n\n")
}

/// A stream starts each block empty, and then sends its content as a delta.
fn take_delta(block: &mut Value) -> Value {
    if block["type"] == "tool_use" {
        let input = replace(&mut block["input"], json!({}));
        json!({"type": "input_json_delta", "partial_json": input.to_string()})
    } else if block["type"] == "thinking" {
        json!({"type": "signature_delta", "signature": replace(&mut block["signature"], json!(""))})
    } else {
        json!({"type": "text_delta", "text": replace(&mut block["text"], json!(""))})
    }
}

/// Ids must differ across runs too, since a resumed conversation holds those of an earlier one.
fn unique(prefix: &str) -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros();
    format!("{prefix}_{now:016x}{:08x}", COUNT.fetch_add(1, Ordering::Relaxed))
}
