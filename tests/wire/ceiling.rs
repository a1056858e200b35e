//! Where the real host compacts under a ceiling.

use serde_json::json;
use trimtab::host::api::fake::Script;

use crate::setup::CONFIG;
use crate::support::*;

/// The first of these sizes of context that is followed by a compaction.
pub fn compacts_at(world: &World, model: &str, sizes: &[u64]) -> Option<u64> {
    let grown = |size| echo("more").billed(json!({"input_tokens": size, "output_tokens": 5}));
    let replies = [echo("one")].into_iter().chain(sizes.iter().map(grown));
    let received = world.talk("Fly.", Script::main(replies), &["--model", model]);
    let position = classes(&received).iter().position(|class| *class == "compaction")?;
    Some(sizes[position - 2])
}

#[test]
fn it_compacts_at_the_ceiling_and_leaves_smaller_windows_alone() {
    for version in [OLDEST, NEWEST] {
        let world = World::new(version);
        world.setup(&["--with", "ceiling"]);
        assert_eq!(compacts_at(&world, "opus", &[185_000, 205_000]), Some(205_000), "{version}");

        let stock = World::new(version);
        for model in ["claude-haiku-4-5", "claude-sonnet-4-6"] {
            let [before, after] =
                [&stock, &world].map(|world| compacts_at(world, model, &[160_000, 175_000]));
            assert_eq!(after, before, "{model} on {version}");
        }
    }
}

#[test]
fn the_config_moves_it() {
    let world = World::new(NEWEST);
    world.write(CONFIG, "ceiling = 300_000");
    world.setup(&["--with", "ceiling"]);
    for model in ["opus", "claude-sonnet-4-5[1m]"] {
        assert_eq!(
            compacts_at(&world, model, &[205_000, 298_000, 302_000]),
            Some(302_000),
            "{model}"
        );
    }
}
