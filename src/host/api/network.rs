//! Connects to the upstream as the host would, through the same proxy and with the same certificates.

use std::net::IpAddr;

use ipnet::IpNet;
use reqwest::Url;

use super::{Variables, tls};
use crate::policy::settings;
use crate::support::error::{Failure, Result};

/// In the order in which the host looks at them.
const PROXY_VARIABLES: [&str; 6] =
    ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"];
pub const BYPASS_VARIABLES: [&str; 2] = ["no_proxy", "NO_PROXY"];
const PROXY_HELPER: &str = "CLAUDE_CODE_ENABLE_PROXY_AUTH_HELPER";

/// Every variable that a connection depends on.
pub fn variable_names() -> impl Iterator<Item = &'static str> {
    PROXY_VARIABLES.into_iter().chain(BYPASS_VARIABLES).chain([PROXY_HELPER]).chain(tls::VARIABLES)
}

/// The upstream, and a client that reaches it.
#[derive(Clone)]
pub struct Connection {
    pub(super) base_url: Url,
    pub(super) client: reqwest::Client,
    /// The passwords in the URLs of the upstream and the proxies.
    pub(super) passwords: Vec<String>,
}

impl Connection {
    pub fn new(base_url: &Url, variables: &Variables) -> Result<Self> {
        let proxy = proxy_for(base_url, variables)?;
        let uses_tls = proxy.iter().chain([base_url]).any(|url| url.scheme() == "https");
        let tls = if uses_tls { tls::config(variables)? } else { tls::config_trusting_nothing()? };
        let mut client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .tls_backend_preconfigured(tls)
            .no_proxy();
        if let Some(proxy) = proxy {
            client = client.proxy(reqwest::Proxy::all(proxy).map_err(|error| error.without_url())?);
        }

        let proxies = PROXY_VARIABLES.iter().filter_map(|name| variables.get(*name));
        let urls = proxies.map(String::as_str).chain([base_url.as_str()]);
        let passwords = urls.filter_map(password_in).map(str::to_owned).collect();
        Ok(Self { base_url: base_url.clone(), client: client.build()?, passwords })
    }

    /// Tries the connection with the host's own warm-up request, which carries no key and no prompt.
    /// Otherwise the host would retry for minutes on an error that cannot go away.
    pub fn require_reachable(&self) -> Result<()> {
        let request = self.client.head(self.url_of("/api/hello", None));
        let request = request.timeout(std::time::Duration::from_secs(5));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        match runtime.block_on(async { request.send().await }) {
            Err(error) if error.is_connect() && !error.is_timeout() => {
                let origin = self.base_url.origin().ascii_serialization();
                Err(Failure::new(format!("cannot reach {origin}: {}", root_cause(error)))
                    .hint("check the base URL, HTTPS_PROXY and NODE_EXTRA_CA_CERTS"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn url_of(&self, path: &str, query: Option<&str>) -> Url {
        let mut url = self.base_url.clone();
        url.set_path(&format!("{}{path}", self.base_url.path().trim_end_matches('/')));
        match (self.base_url.query(), query) {
            (Some(base), Some(own)) => url.set_query(Some(&format!("{base}&{own}"))),
            (base, own) => url.set_query(base.or(own)),
        }
        url
    }
}

/// Leaves the URL out, since it may hold a password.
pub(super) fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn std::error::Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

fn password_in(url: &str) -> Option<&str> {
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (login, _) = after_scheme.rsplit_once('@')?;
    let (_, password) = login.split_once(':')?;
    Some(password)
}

/// The name and the value of the variable whose proxy the host would use.
fn proxy_variable<'a>(target: &Url, variables: &'a Variables) -> Option<(&'a String, &'a String)> {
    let first_set = |names: &[&str]| names.iter().find_map(|name| variables.get_key_value(*name));
    let mut lists = BYPASS_VARIABLES.iter().filter_map(|name| variables.get(*name));
    if !lists.any(|list| is_bypassed(target, list)) {
        return first_set(&PROXY_VARIABLES);
    }
    // The host then leaves the choice to its runtime, which reads one list and goes by the scheme.
    let (_, list) = first_set(&BYPASS_VARIABLES)?;
    if is_bypassed(target, list) {
        return None;
    }
    let name = format!("{}_proxy", target.scheme());
    first_set(&[&name, &name.to_uppercase()])
}

fn proxy_for(target: &Url, variables: &Variables) -> Result<Option<Url>> {
    let Some((name, value)) = proxy_variable(target, variables) else { return Ok(None) };
    if variables.get(PROXY_HELPER).is_some_and(|value| settings::is_on(value)) {
        return Err(Failure::new("trimtab cannot run a proxyAuthHelper")
            .within(PROXY_HELPER)
            .hint(format!("put the proxy's credentials in {name}, or capture without --live")));
    }
    let value = value.trim();
    let scheme = if value.contains("://") { "" } else { "http://" };
    match Url::parse(&format!("{scheme}{value}")) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Some(url)),
        _ => Err(Failure::new("is no http or https URL")
            .within(name)
            .hint("write it as http://[USER:PASSWORD@]HOST:PORT")),
    }
}

/// Whether a `NO_PROXY` list names `target`. The host's lists may hold ports, which reqwest's may not.
pub fn is_bypassed(target: &Url, list: &str) -> bool {
    let list = list.to_lowercase();
    let mut entries = list.split(',').flat_map(str::split_whitespace);
    entries.any(|entry| entry_names(entry, target))
}

fn entry_names(entry: &str, target: &Url) -> bool {
    let host = target.host_str().unwrap_or_default();
    let port = format!(":{}", target.port_or_known_default().unwrap_or_default());
    let name = entry.strip_suffix(&port).unwrap_or(entry);
    if entry == "*" {
        return true;
    }
    if let Ok(address) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
        let is_in_range = entry.parse::<IpNet>().is_ok_and(|range| range.contains(&address));
        return is_in_range || name.trim_matches(['[', ']']).parse() == Ok(address);
    }
    let domain = name.strip_prefix("*.").or(name.strip_prefix('.')).unwrap_or(name);
    host == domain || host.ends_with(&format!(".{domain}"))
}
