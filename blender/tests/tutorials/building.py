"""Builds a tutorial's game, with as little compiling as that can take."""

import json
import os
from pathlib import Path

from harness import REPOSITORY
from reader import run


def _artifacts(*arguments, **options):
    lines = run("cargo", "build", "--message-format=json-render-diagnostics", *arguments, **options)
    messages = map(json.loads, lines.splitlines())
    return [each for each in messages if each["reason"] == "compiler-artifact"]


def with_cargo(folder):
    """The settings are those of `.ci/install`, which has compiled most of the dependencies."""
    target = REPOSITORY / "target/install"
    settings = {"CARGO_TARGET_DIR": str(target), "CARGO_PROFILE_DEV_DEBUG": "0"}
    return _artifacts(cwd=folder, env=os.environ | settings)[-1]["executable"]


def with_our_bevy(folder, has_window=False):
    """Link the game to the Bevy that this workspace has built, since another takes half an hour.

    It gets only the crates that its Cargo.toml names. Without a window, `headless.rs` takes the
    place of `DefaultPlugins`.
    """
    packages = ["-p", "gltf-components-bevy", "-p", "gltf-components-viewer"]
    # An example has the features of the adapter's tests.
    built = _artifacts("--locked", "--example", "live", *packages, cwd=REPOSITORY)
    metadata = run("cargo", "metadata", "--no-deps", "--format-version=1", cwd=folder)
    (game,) = json.loads(metadata)["packages"]
    command = ["rustc", f"--edition={game['edition']}", "-D", "unused", "-C", "strip=debuginfo"]
    for wanted in game["dependencies"]:
        name = wanted["name"].replace("-", "_")
        (ours,) = (each for each in built if each["target"]["name"] == name)
        version = ours["package_id"].rpartition("@")[2]
        assert version.startswith(wanted["req"].lstrip("^*")), (name, version, wanted["req"])
        assert set(wanted["features"]) <= set(ours["features"]), (name, wanted["features"])
        library = next(file for file in ours["filenames"] if file.endswith(".rlib"))
        command += ["--extern", f"{name}={library}", "-L", f"dependency={Path(library).parent}"]
    if "file_watcher" not in (folder / "Cargo.toml").read_text():
        raise AssertionError("our Bevy watches files, and the reader's would not")

    source = (folder / "src/main.rs").read_text()
    if not has_window:
        source += f'include!("{Path(__file__).with_name("headless.rs")}");'
    (folder / "src/built.rs").write_text(source)
    program = folder.parent / "bin" / game["name"]
    program.parent.mkdir(exist_ok=True)
    environment = os.environ | {"CARGO_MANIFEST_DIR": str(folder)}
    run(*command, "src/built.rs", "-o", program, cwd=folder, env=environment)
    return program
