//! Tells the source, which `../bevy` shares, that it is built for Bevy 0.20.

fn main() {
    println!("cargo::rustc-cfg=bevy_0_20");
    println!("cargo::rerun-if-changed=build.rs");
}
