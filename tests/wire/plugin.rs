//! The plugin, as the host's own tools judge it.

use crate::support::{NEWEST, Ran, World, pinned_hosts};

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/plugin");

fn claude(world: &World, args: &[&str]) -> Ran {
    Ran::run(
        world.command(world.host.path()).env("ANTHROPIC_BASE_URL", "http://127.0.0.1:9").args(args),
    )
}

#[test]
fn the_source_and_the_installed_copy_validate_strictly() {
    for version in pinned_hosts() {
        let world = World::installed(version);
        let braked = World::new(version);
        braked.setup(&["--with", "brake"]);
        for folder in [
            SOURCE,
            braked.sandbox().config().plugin().to_str().unwrap(),
            world.sandbox().config().plugin().to_str().unwrap(),
        ] {
            claude(&world, &["plugin", "validate", "--strict", folder]).ok();
        }
    }
}

#[test]
fn the_handlers_pass_their_tests() {
    claude(&World::new(NEWEST), &["plugin", "test", SOURCE]).ok().says(" 0 fail");
}
