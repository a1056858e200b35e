//! Tells Cargo about the folders that `include_dir!` embeds, so that a new file causes a rebuild.

fn main() {
    println!("cargo::rerun-if-changed=rules");
    println!("cargo::rerun-if-changed=plugin");
}
