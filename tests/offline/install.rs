//! `setup` and `uninstall` as edits to files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use trimtab::install::choice::Choice;
use trimtab::install::plan::Plan;
use trimtab::policy::config::Profile;
use trimtab::policy::settings;
use trimtab::policy::switches::{self, Group};
use trimtab::support::paths::ConfigDir;

const GROUPS: [Group; 5] =
    [Group::Concise, Group::Agents, Group::Guards, Group::NoCompact, Group::ShortPrompt];

struct Home(tempfile::TempDir, ConfigDir);

impl Home {
    fn with(settings: Option<&str>, config: Option<&str>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let dir = ConfigDir::at(folder.path());
        for (path, text) in [(dir.settings(), settings), (dir.config(), config)] {
            text.inspect(|text| fs_err::write(path, text).unwrap());
        }
        Self(folder, dir)
    }

    fn plan(&self, profile: Profile, with: &[Group]) -> Plan {
        let without = GROUPS.into_iter().filter(|group| !with.contains(group)).collect();
        Plan::setup(
            &self.1,
            &Choice {
                profile: Some(profile),
                with: with.into(),
                without,
                host: Default::default(),
            },
            "trimtab".as_ref(),
        )
        .unwrap()
    }

    fn uninstall(&self) {
        Plan::uninstall(&self.1).unwrap().apply().unwrap();
    }

    fn settings(&self) -> String {
        fs_err::read_to_string(self.1.settings()).unwrap_or_default()
    }

    fn snapshot(&self) -> BTreeMap<PathBuf, Option<String>> {
        let (mut pending, mut found) = (vec![self.0.path().to_owned()], BTreeMap::new());
        while let Some(path) = pending.pop() {
            pending.extend(
                fs_err::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()),
            );
            found.insert(
                path.strip_prefix(self.0.path()).unwrap().into(),
                fs_err::read_to_string(&path).ok(),
            );
        }
        found
    }

    fn files(&self) -> Vec<(PathBuf, String)> {
        self.snapshot().into_iter().filter_map(|(path, text)| Some((path, text?))).collect()
    }
}

/// JSON with any white space between its tokens.
fn spaced(value: &Value, gap: &mut dyn FnMut() -> &'static str) -> String {
    let (open, members, close): (_, Vec<String>, _) = match value {
        Value::Object(keys) => {
            let member = |(key, value)| {
                format!("{}{}{}:{}{}", gap(), json!(key), gap(), gap(), spaced(value, gap))
            };
            ('{', keys.iter().map(member).collect(), '}')
        }
        Value::Array(items) => {
            ('[', items.iter().map(|item| format!("{}{}", gap(), spaced(item, gap))).collect(), ']')
        }
        scalar => return scalar.to_string(),
    };
    format!("{open}{}{}{close}", members.join(&format!("{},", gap())), gap())
}

fn settings_files() -> impl Strategy<Value = Option<String>> {
    let members = vec![
        vec![json!({"env": {}}), json!({"env": {"A": "}\" ,", "DISABLE_COMPACT": "0"}})],
        vec![
            json!({"permissions": {}}),
            json!({"permissions": {"ask": []}}),
            json!({"permissions": {"deny": ["x"], "ask": ["Bash(git push*)", "é"]}}),
        ],
        vec![json!({"autoMemoryEnabled": true}), json!({"autoMemoryEnabled": false})],
        vec![json!({"model": "opus", "n": 1.50, "hooks": {"env": [{}]}})],
    ];
    let members: Vec<_> = members
        .into_iter()
        .map(|choices| prop::option::of(prop::sample::select(choices)))
        .collect();
    let gaps = prop::collection::vec(
        prop::sample::select(vec!["", " ", "\n", "\n  ", "\r\n\t", "\n\n    "]),
        1..8,
    );
    let object =
        (members.prop_shuffle(), gaps, any::<bool>()).prop_map(|(members, gaps, has_bom)| {
            let object = members
                .iter()
                .flatten()
                .flat_map(|member| member.as_object().unwrap().clone())
                .collect();
            let mut gaps = gaps.into_iter().cycle();
            let text = spaced(&Value::Object(object), &mut || gaps.next().unwrap());
            Some(format!("{}{text}{}", if has_bom { "\u{feff}" } else { "" }, gaps.next().unwrap()))
        });
    prop_oneof![8 => object, 1 => prop::option::of("\u{feff}?[ \n]{0,2}")]
}

fn choices() -> impl Strategy<Value = (Profile, Vec<Group>)> {
    (
        prop::sample::select(vec![Profile::Lean, Profile::Minimal]),
        prop::sample::subsequence(GROUPS.to_vec(), 0..=5),
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(4), ..Default::default() })]

    #[test]
    fn setup_then_uninstall_restores_the_bytes(
        settings in settings_files(),
        config in prop::option::of(prop::sample::select(vec!["", "\u{feff}Profile='LEAN' # mine\r\n", "[tools]\nX = 'hide'", "profile = 'minimal'"])),
        choices in prop::collection::vec(choices(), 1..4),
    ) {
        let home = Home::with(settings.as_deref(), config);
        let (before, theirs) = (home.snapshot(), settings::parse(&home.settings()).unwrap());
        for (profile, groups) in choices {
            home.plan(profile, &groups).apply().unwrap();
            prop_assert!(home.plan(profile, &groups).steps().unwrap().is_empty());
            let now = settings::parse(&home.settings()).unwrap();
            for entry in switches::wanted(profile, &groups.into_iter().collect()).into_iter().map(|s| s.entry) {
                prop_assert_eq!(entry.found_in(&now), entry.found_in(&theirs).or(Some(&entry.value)));
            }
        }
        home.uninstall();
        prop_assert_eq!(home.snapshot(), before);
    }
}

#[test]
fn a_kill_between_any_two_writes_is_mended() {
    let start = || Home::with(Some("{\r\n\t\"env\": { }\r\n}"), None);
    let (untouched, installed) = (start(), start());
    installed.plan(Profile::Minimal, &GROUPS).apply().unwrap();
    let is_ours =
        |(path, _): &(PathBuf, String)| path != Path::new("skills/trimtab/hooks/command.ts");
    let comparable = |home: &Home| home.files().into_iter().filter(is_ours).collect::<Vec<_>>();

    for done in 0..=start().plan(Profile::Minimal, &GROUPS).steps().unwrap().len() {
        for (is_removal, then_setup) in [(false, false), (false, true), (true, false), (true, true)]
        {
            let home = start();
            if is_removal {
                home.plan(Profile::Minimal, &GROUPS).apply().unwrap();
            }
            let plan = if is_removal {
                Plan::uninstall(&home.1).unwrap()
            } else {
                home.plan(Profile::Minimal, &GROUPS)
            };
            plan.steps().unwrap().iter().take(done).for_each(|step| step.apply().unwrap());
            fs_err::write(home.0.path().join(".trimtab-staged-x"), "{").unwrap();
            if then_setup {
                home.plan(Profile::Minimal, &GROUPS).apply().unwrap();
                assert_eq!(home.settings(), installed.settings());
                assert_eq!(comparable(&home).len(), comparable(&installed).len());
            }
            home.uninstall();
            assert_eq!(home.files(), untouched.files(), "killed after {done} writes");
        }
    }
}

#[test]
fn later_edits_stay() {
    let home = Home::with(None, None);
    home.plan(Profile::Minimal, &[Group::Guards, Group::NoCompact]).apply().unwrap();
    let mut settings: Value = serde_json::from_str(&home.settings()).unwrap();
    settings["autoMemoryEnabled"] = json!(true);
    settings["env"]["MINE"] = json!("1");
    settings["permissions"]["ask"].as_array_mut().unwrap().insert(3, json!("WebFetch"));
    fs_err::write(home.1.settings(), settings.to_string()).unwrap();
    fs_err::write(
        home.1.config(),
        fs_err::read_to_string(home.1.config()).unwrap() + "[tools]\nX = 'hide'\n",
    )
    .unwrap();

    home.uninstall();
    let expected = json!({"autoMemoryEnabled": true, "permissions": {"ask": ["WebFetch"]}, "env": {"MINE": "1"}});
    assert_eq!(home.settings(), expected.to_string());
    assert_eq!(fs_err::read_to_string(home.1.config()).unwrap(), "[tools]\nX = 'hide'\n");
}

#[test]
fn a_file_that_changed_since_the_preview_is_left_alone() {
    let home = Home::with(Some("{}"), None);
    let plan = home.plan(Profile::Minimal, &[]);
    fs_err::write(home.1.settings(), r#"{"model": "opus"}"#).unwrap();
    assert!(plan.apply().unwrap_err().message.contains("changed since the preview"));
    assert_eq!(home.settings(), r#"{"model": "opus"}"#);
    home.plan(Profile::Minimal, &[]).apply().unwrap();
    home.uninstall();
    assert_eq!(home.settings(), r#"{"model": "opus"}"#);
}

#[test]
fn an_upgrade_removes_the_files_that_it_no_longer_ships() {
    let home = Home::with(None, None);
    home.plan(Profile::Lean, &[]).apply().unwrap();
    let fresh = home.snapshot();
    let journal = fs_err::read_to_string(home.1.journal()).unwrap();
    fs_err::write(home.1.journal(), journal.replace("register.ts", "old.ts")).unwrap();
    fs_err::rename(home.1.plugin().join("hooks/register.ts"), home.1.plugin().join("hooks/old.ts"))
        .unwrap();
    home.plan(Profile::Lean, &[]).apply().unwrap();
    assert_eq!(home.snapshot(), fresh);
}
