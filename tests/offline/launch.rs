//! Finding, fetching and stopping a host, with scripts in place of it and of npm.

use std::path::Path;
use std::process::Command;

use crate::ran::Ran;
use crate::scratch::{BINARY, PATIENCE, SYSTEM_PATH, Scratch};

fn is_running(id_file: &Path) -> bool {
    let id = fs_err::read_to_string(id_file).unwrap();
    let state = Command::new("ps").args(["-o", "stat=", "-p", id.trim()]).output().unwrap().stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

#[test]
fn a_managed_endpoint_stops_the_run() {
    let home = Scratch::new();
    home.write(
        "managed/managed-settings.d/10-route.json",
        r#"{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}"#,
    );
    let host = home.script("unused", "exit 1");
    home.trimtab(&["compare", "--host", &host])
        .exits(2)
        .says("10-route.json: sets ANTHROPIC_BASE_URL");
}

#[test]
fn no_npm_no_host_and_an_unknown_version_are_clear_errors() {
    let home = Scratch::new();
    let run = |args: &[&str]| {
        Ran::run(home.command(BINARY, "").env("PATH", home.path("bin")).args(args)).exits(2)
    };
    run(&["compare"]).says("found no Claude Code executable").says("--host");
    run(&["compare", "--host", "0.0.1"]).says("npm is not on the PATH");
    home.script("bin/npm", "echo 'npm error code ETARGET' >&2; exit 1");
    run(&["compare", "--host", "0.0.1"])
        .says("cannot fetch Claude Code 0.0.1: npm has no such version");
}

#[test]
fn parallel_fetches_download_once() {
    let home = Scratch::new();
    home.script("tarball/package/claude", "echo not really; exit 3");
    let root = home.path("").display().to_string();
    home.script(
        "bin/npm",
        &format!(
            "echo >> {root}/fetches; sleep 0.3; tar czf x.tgz -C {root}/tarball package; echo x.tgz"
        ),
    );
    let fetch = || {
        let mut command = home.command(BINARY, "");
        command
            .env("PATH", format!("{root}/bin:/usr/bin:/bin"))
            .env("XDG_CACHE_HOME", home.path("cache"));
        Ran::run(command.args(["compare", "--host", "0.0.2"]))
            .exits(2)
            .says("exited with status 3")
            .says("not really");
    };
    std::thread::scope(|scope| drop([scope.spawn(fetch), scope.spawn(fetch), scope.spawn(fetch)]));
    assert_eq!(home.read("fetches").lines().count(), 1);
}

#[test]
fn a_silent_host_is_an_error_and_leaves_no_process() {
    let home = Scratch::new();
    let id = home.path("id");
    let host = home.script(
        "silent",
        &format!("sleep 600 &\necho $! > {0}.new; mv {0}.new {0}; wait", id.display()),
    );
    for mode in [&[][..], &["--interactive"]] {
        let args = [&["compare", "--clean", "--host", &host, "--timeout", "1"], mode].concat();
        Ran::run(home.command(BINARY, "").env("PATH", SYSTEM_PATH).args(args))
            .exits(2)
            .says("sent no request")
            .says("--timeout");
        assert!(!is_running(&id));
        fs_err::remove_file(&id).unwrap();
    }

    let mut compare = home
        .command(BINARY, "")
        .env("PATH", SYSTEM_PATH)
        .args(["compare", "--clean", "--host", &host])
        .spawn()
        .unwrap();
    let start = std::time::Instant::now();
    while !id.exists() && start.elapsed() < PATIENCE {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    Ran::run(
        home.command("kill", "").env("PATH", SYSTEM_PATH).args(["-INT", &compare.id().to_string()]),
    )
    .ok();
    assert_eq!(compare.wait().unwrap().code(), Some(2));
    assert!(!is_running(&id));
}
