//! One Messages request as it came over the wire, less its credentials.

use std::collections::BTreeMap;
use std::time::SystemTime;

use bytes::Bytes;
use hyper::HeaderMap;
use hyper::http::request::Parts;

use super::encoding::Encodings;
use crate::request::origin::Class;
use crate::request::{BODY_LIMIT, Request};
use crate::support::error::Result;

/// The only headers that outlive a request. A list of what to hide would miss the next credential.
const KEPT_HEADERS: [&str; 9] = [
    "anthropic-beta",
    "anthropic-version",
    "user-agent",
    "x-claude-code-agent-id",
    "x-claude-code-agent-type",
    "x-claude-code-compaction",
    "x-claude-code-context-compacted",
    "x-claude-code-request-class",
    "x-claude-code-session-id",
];

const CREDENTIAL_HEADERS: [&str; 3] = ["x-api-key", "api-key", "authorization"];

/// A shorter secret could also be an ordinary word of the conversation.
const SHORTEST_UNMISTAKABLE: usize = 16;

#[derive(Clone, Debug)]
pub struct Received {
    /// `login` for a claude.ai account, and `key` for any other credential.
    pub login: &'static str,
    pub at: SystemTime,
    pub headers: BTreeMap<String, String>,
    /// The body as the host wrote it, before any compression.
    pub body: Bytes,
    pub request: Request,
}

impl Received {
    pub(super) fn is_wanted(head: &Parts) -> bool {
        head.method == hyper::Method::POST && head.uri.path().ends_with("/v1/messages")
    }

    pub(super) fn new(at: SystemTime, headers: &HeaderMap, body: Bytes) -> Result<Self> {
        Self::hiding(&[], at, headers, body)
    }

    /// `passwords` are those of the URLs on the way to the upstream.
    pub(super) fn hiding(
        passwords: &[String],
        at: SystemTime,
        headers: &HeaderMap,
        body: Bytes,
    ) -> Result<Self> {
        let mut body = Encodings::named_in(headers).unpack(body, BODY_LIMIT)?;
        // A conversation can quote its own credential, after `env` or `cat .env`.
        let keys = CREDENTIAL_HEADERS
            .into_iter()
            .filter_map(|name| headers.get(name)?.to_str().ok()?.rsplit(' ').next());
        for secret in keys.chain(passwords.iter().map(String::as_str)) {
            if secret.len() >= SHORTEST_UNMISTAKABLE {
                body = starred_out(body, secret);
            }
        }
        for password in passwords {
            body = starred_out(body, &format!(":{password}@"));
        }
        let betas = headers.get("anthropic-beta").and_then(|value| value.to_str().ok());
        let login =
            if betas.is_some_and(|betas| betas.contains("oauth")) { "login" } else { "key" };
        let kept = KEPT_HEADERS.into_iter().filter_map(|name| {
            Some((name.to_owned(), headers.get(name)?.to_str().ok()?.to_owned()))
        });
        Ok(Self { login, at, headers: kept.collect(), request: Request::parse(&body)?, body })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn agent_id(&self) -> Option<&str> {
        self.header("x-claude-code-agent-id")
    }

    pub fn class(&self) -> Class {
        match self.header("x-claude-code-request-class") {
            Some("main") => Class::Main,
            Some("subagent" | "workflow") => Class::Subagent,
            Some(_) => Class::Side,
            None if self.request.tools().is_empty() => Class::Side,
            None if self.agent_id().is_some() => Class::Subagent,
            None => Class::Main,
        }
    }

    pub fn host_version(&self) -> Option<&str> {
        let agent = self.header("user-agent").and_then(|agent| agent.strip_prefix("claude-cli/"));
        agent.and_then(|rest| rest.split(' ').next()).or_else(|| self.request.host_version())
    }
}

/// Keeps the body's length, so that its sizes stay true.
fn starred_out(body: Bytes, secret: &str) -> Bytes {
    let quoted = serde_json::Value::from(secret).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    if memchr::memmem::find(&body, escaped.as_bytes()).is_none() {
        return body;
    }
    String::from_utf8_lossy(&body).replace(escaped, &"*".repeat(escaped.len())).into()
}
