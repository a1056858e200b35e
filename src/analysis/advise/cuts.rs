//! What carrying less on every request would have saved, at cache rates.

use std::collections::{BTreeMap, BTreeSet};

use super::profile::{Feature, Profile, Size};
use super::{ENOUGH_CONVERSATIONS, Suggestion};
use crate::cache::chain::Chain;
use crate::cache::prices::Prices;
use crate::policy::config::{self, Config};
use crate::policy::own_rules::Action;
use crate::policy::rules::{Target, TargetKind};
use crate::policy::{deferral, prompts};
use crate::request::parts::PartKind;

/// The model's output for one ToolSearch call.
const SEARCH_OUTPUT_TOKENS: f64 = 80.0;
const CORE_TOOLS: [&str; 9] =
    ["Bash", "Read", "Edit", "Write", "Grep", "Glob", "Skill", "ToolSearch", "Task"];
const AT_CACHE_RATES: &str =
    "tokens are estimated from bytes, and priced as each request paid: written once, then read";

type Profiles<'a> = [(&'a Chain, Profile)];

/// What one token of an item cost over a whole chain.
fn token_costs(chain: &Chain, prices: &Prices) -> impl Fn(&Feature) -> f64 {
    let [ahead, behind] = [true, false].map(|is_ahead| token_cost(chain, is_ahead, prices));
    move |item| if matches!(item, Feature::Tool(_) | Feature::Section(_)) { ahead } else { behind }
}

/// Tools and system are ahead of the messages, so any read covers them. The messages are new in each chain.
fn token_cost(chain: &Chain, is_ahead: bool, prices: &Prices) -> f64 {
    let each =
        chain.replies.iter().enumerate().filter(|(_, reply)| !reply.is_uncounted).filter_map(
            |(at, reply)| {
                let rates = reply.rates(prices)?;
                let is_read =
                    reply.tokens.cache_read > 0 && (is_ahead || (at > 0 && reply.miss.is_none()));
                Some(if is_read {
                    rates.read
                } else {
                    reply.lifetime().map_or(rates.input, |lifetime| rates.write(lifetime))
                })
            },
        );
    each.sum()
}

/// One more request of the chain's mean size, to load a tool.
fn round_trip(chain: &Chain, prices: &Prices) -> f64 {
    let each = chain.counted().filter_map(|reply| {
        reply.rates(prices).map(|rates| {
            reply.tokens.prompt() as f64 * rates.read + SEARCH_OUTPUT_TOKENS * rates.output
        })
    });
    each.sum::<f64>() / chain.counted().count().max(1) as f64
}

pub fn profiles(profiles: &Profiles<'_>, prices: &Prices) -> Vec<Suggestion> {
    let deferred = deferral::shipped().lean;
    let shipped: BTreeSet<Target> = Target::all().collect();
    let own_texts = prompts::shared().len() as f64 / PartKind::System.bytes_per_token();
    let suggest = |profile: config::Profile| {
        let rules = Config { profile, ..Config::default() }.rules_in_effect();
        let definition = profile.definition();
        let mut saving = 0.0;
        for (chain, Profile { carried, used, .. }) in profiles {
            let rate = token_costs(chain, prices);
            for (item, &Size { sent, trimmed }) in carried {
                let (is_deferred, is_off) = match item {
                    Feature::Tool(name) => (
                        deferred.contains_key(name)
                            || rules.tool_placement(name) == Some(&Action::Defer),
                        false,
                    ),
                    Feature::Section(name) => (false, definition.removes_section(name)),
                    Feature::Skill(name) => (
                        false,
                        definition.removes_bundled_skills()
                            && shipped.contains(&Target::new(TargetKind::Skill, name)),
                    ),
                    _ => (false, false),
                };
                let is_gone = (is_deferred && !used.contains(item)) || is_off;
                saving += rate(item) * if is_gone { sent } else { sent - trimmed };
                saving -= if is_deferred && used.contains(item) {
                    round_trip(chain, prices)
                } else {
                    0.0
                };
            }
            let stock_section = carried.iter().find(|(item, size)| {
                matches!(item, Feature::Section(_)) && size.trimmed < size.sent
            });
            saving -= stock_section.map_or(0.0, |(section, _)| own_texts * rate(section));
        }
        let paste = ("shell", format!("trimtab setup --profile {}", profile.name()));
        let assumes = "sizes are estimated from bytes and priced at cache rates, less one more request for each deferred tool that a chain used";
        Suggestion::new(
            profile.name(),
            format!("Trim with the {} profile", profile.name()),
            saving,
            paste,
            assumes,
        )
    };
    [config::Profile::Lean, config::Profile::Minimal].map(suggest).into()
}

pub fn unused(profiles: &Profiles<'_>, prices: &Prices) -> Vec<Suggestion> {
    let used: BTreeSet<&Feature> = profiles.iter().flat_map(|(_, profile)| &profile.used).collect();
    let mut idle: BTreeMap<&Feature, (usize, f64)> = BTreeMap::new();
    for (chain, profile) in profiles {
        let rate = token_costs(chain, prices);
        for (item, size) in profile.carried.iter().filter(|(item, _)| !used.contains(item)) {
            let (conversations, cost) = idle.entry(item).or_default();
            *conversations += usize::from(!chain.is_subagent);
            *cost += size.sent * rate(item);
        }
    }
    let deferred = deferral::shipped().lean;
    let mut groups: BTreeMap<(&str, &str), (Vec<&String>, f64)> = BTreeMap::new();
    for (item, (_, cost)) in
        idle.into_iter().filter(|(_, (conversations, _))| *conversations >= ENOUGH_CONVERSATIONS)
    {
        let (group, name) = match item {
            Feature::Skill(name) => (("unused_skills", "skills"), name),
            Feature::Agent(name) if name != "general-purpose" => {
                (("unused_agents", "agents"), name)
            }
            Feature::Server(name) => (("unused_servers", "MCP servers"), name),
            Feature::Tool(name)
                if !CORE_TOOLS.contains(&name.as_str()) && !deferred.contains_key(name) =>
            {
                (("unused_tools", "tools"), name)
            }
            _ => continue,
        };
        let (names, saving) = groups.entry(group).or_default();
        names.push(name);
        *saving += cost;
    }
    let suggest = |((id, what), (names, saving)): ((&'static str, &str), (Vec<&String>, f64))| {
        let lines = match id {
            "unused_skills" => table("skills", "collapse", &names),
            "unused_agents" => table("agents", "hide", &names),
            "unused_tools" => table("tools", "defer", &names),
            _ => {
                table("tools", "hide", names.iter().map(|name| format!("mcp__{name}__*")))
                    + "\n"
                    + &table("mcp", "collapse", &names)
            }
        };
        Suggestion::new(
            id,
            format!("Stop carrying {} {what} that were never used", names.len()),
            saving,
            ("trimtab.toml", lines),
            AT_CACHE_RATES,
        )
    };
    groups.into_iter().map(suggest).collect()
}

/// A tool of ours whose round trips cost more than carrying it in the chains that never loaded it.
pub fn often_loaded(profiles: &Profiles<'_>, prices: &Prices) -> Option<Suggestion> {
    let shipped = deferral::shipped();
    let gain = |tool: &String| {
        let tokens = profiles.iter().find_map(|(_, profile)| profile.loaded.get(tool))?;
        let item = Feature::Tool(tool.clone());
        let deferring = profiles.iter().filter(|(_, profile)| !profile.carried.contains_key(&item));
        let each = deferring.map(|(chain, profile)| match profile.loaded.contains_key(tool) {
            true => round_trip(chain, prices),
            false => -tokens * token_cost(chain, true, prices),
        });
        Some((tool.clone(), each.sum::<f64>())).filter(|(_, gain)| *gain > 0.0)
    };
    let (tools, gains): (Vec<String>, Vec<f64>) =
        shipped.lean.keys().chain(shipped.other.keys()).filter_map(gain).unzip();
    let (change, paste) = (
        format!("Keep {} loaded", tools.join(", ")),
        ("trimtab.toml", table("tools", "load", &tools)),
    );
    (!tools.is_empty()).then(|| {
        Suggestion::new(
            "often_loaded",
            change,
            gains.iter().sum(),
            paste,
            "each load cost one request of its chain's mean size",
        )
    })
}

fn table<S: AsRef<str>>(name: &str, action: &str, ids: impl IntoIterator<Item = S>) -> String {
    ids.into_iter().fold(format!("[{name}]"), |table, id| {
        format!("{table}\n{} = \"{action}\"", serde_json::Value::from(id.as_ref()))
    })
}
