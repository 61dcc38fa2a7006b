//! The real binary, with real pipes.

use std::process::{Command, Output, Stdio};

use serde_json::json;

use crate::support::{Assets, data, horn, run};

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gltf-components"));
    command.args(arguments).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
    command
}

#[test]
fn version_help_and_usage() {
    run(&["--version"]).exits(0).says(concat!("gltf-components ", env!("CARGO_PKG_VERSION")));
    run(&["--help"]).exits(0).says("Examples:");
    for name in ["inspect", "check", "explain", "curves", "schema"] {
        run(&[name, "--help"]).exits(0).says(&format!("Examples:\n  gltf-components {name}"));
    }
    for wrong in
        [&[][..], &["inspect"], &["chekc", "a.glb"], &["check", "a.glb", "--max-nodes", "x"]]
    {
        let output = command(wrong).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0));
    }
}

#[test]
fn the_root_is_the_current_folder_if_the_level_is_under_it() {
    let assets = Assets::new();
    assets.thing("lamp.gltf", horn());
    assets.thing("levels/one.gltf", json!({"prefab": "../lamp.gltf"}));
    let status = |folder: &str, level: &str| {
        command(&["check", level]).current_dir(assets.path(folder)).output().unwrap().status.code()
    };
    assert_eq!(status("", "levels/one.gltf"), Some(0));
    assert_eq!(status("levels", "one.gltf"), Some(1));
    assert_eq!(status("levels", "../lamp.gltf"), Some(0));
}

#[test]
fn a_pipe_gets_no_colour_unless_it_is_forced() {
    let mut check = command(&["check", &data("cases/every-error-at-once.gltf")]);
    assert!(!check.output().unwrap().stdout.contains(&0x1b));
    assert!(check.env("CLICOLOR_FORCE", "1").output().unwrap().stdout.contains(&0x1b));
}

fn into_closed_pipe(arguments: &[&str]) -> Output {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap()
}

#[test]
fn a_closed_pipe_ends_the_command_quietly_and_hides_no_failure() {
    let (good, bad) = (data("levels/curves.gltf"), data("cases/zero-bytes.glb"));
    let commands = [
        (&["inspect", &good][..], 0),
        (&["curves", &good, "--json"], 0),
        (&["schema"], 0),
        (&["--help"], 0),
        (&["check", &good, &bad], 1),
    ];
    for (arguments, status) in commands {
        let output = into_closed_pipe(arguments);
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(status), &[][..]));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = command(&["schema"]).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.starts_with(b"error: "));
}
