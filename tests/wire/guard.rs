//! Under an organisation's guard. The managed settings file exists only inside a private mount
//! namespace, on an overlay; the machine's own folder is never touched.

use std::io::Write;

use serde_json::json;
use trimtab::analysis::trial::Variant;
use trimtab::host::Host;
use trimtab::host::api::fake::{FakeReply, Script};
use trimtab::request::origin::{Class, Mode};

use crate::deferral::assert_all_reachable;
use crate::doctor::{assert_causes, landed};
use crate::support::*;

#[test]
fn tools_still_shrink_and_doctor_says_what_is_skipped() {
    let mut world = World::installed(NEWEST);
    let layer = world.path("layer");
    fs_err::create_dir(&layer).unwrap();
    let inside = world.script(
        "inside",
        &format!(
            "set -e; cd {0}; mount -t tmpfs none {0}; mkdir {0}/upper {0}/work; cd - >/dev/null
         mount -t overlay none -o lowerdir=/etc,upperdir={0}/upper,workdir={0}/work /etc
         mkdir -p /etc/claude-code; mount -t tmpfs none /etc/claude-code
         echo '{{\"cleanupPeriodDays\": 30}}' > /etc/claude-code/managed-settings.json
         exec {1} \"$@\"",
            layer.display(),
            world.host.path().display()
        ),
    );
    let guarded =
        world.script("guarded", &format!("exec unshare -m --propagation private {inside} \"$@\""));
    let trial = Ran::run(world.command(&guarded).arg("--version"));
    if trial.code != 0 {
        assert!(std::env::var_os("CI").is_none(), "CI needs a mount namespace: {}", trial.stderr);
        // Straight to stderr, which the test harness does not swallow.
        return writeln!(
            std::io::stderr(),
            "THE GUARD TEST DID NOT RUN: no mount namespace: {}",
            trial.stderr
        )
        .unwrap();
    }

    let doctor = world.trimtab(&["doctor", "--json", "--host", &guarded]);
    let doctor = doctor
        .says("prompt.attachment, prompt.compose")
        .says("still work")
        .says("--profile minimal");
    let report = assert_causes(doctor, 1, &["organisation_guard"]);
    assert!(
        landed(&report, "tool:Agent")
            && !landed(&report, "tool:Bash")
            && landed(&report, "defer tool:Workflow")
            && !landed(&report, "section:memory")
            && !landed(&report, "attachment:skill_listing")
    );

    world.host = Host::resolve(&guarded).unwrap();
    let trial = world.trial(Mode::Interactive, "opus");
    let [stock, trimmed] = [Variant::Stock, Variant::AsInstalled]
        .map(|v| trial.observe(v, Class::Main).unwrap().received.request);
    assert_all_reachable(&stock, &trimmed);
    assert!(share(&trimmed, &stock) < 62.0, "{}", share(&trimmed, &stock));

    // The guard hides a prompt's sections from the plugin, so a fork is known by its messages alone.
    let skill = FakeReply::call("Skill", json!({"skill": "init"}));
    let mut received =
        world.talk("go", Script::main([skill, echo("one")]), &["--allowedTools", "Skill"]);
    received.extend(world.talk("on", Script::default(), &["--continue", "--fork-session"]));
    let requests = of_class(&received, Class::Main);
    assert_eq!(requests.len(), 4);
    assert_each_extends_the_last(&requests);
}
