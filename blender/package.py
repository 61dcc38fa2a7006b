#!/usr/bin/env python3
"""Build the add-on's zip, which installs as an extension and as a legacy add-on."""

import argparse
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ADD_ON = HERE / "gltf_components"


def build(out: Path) -> None:
    files = {
        file.relative_to(ADD_ON).as_posix(): file
        for file in ADD_ON.rglob("*")
        if file.suffix in (".py", ".json", ".toml")
    }
    files |= {file.name: file for file in HERE.parent.glob("LICENSE-*")}
    out.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(out, "w") as archive:
        for name, file in sorted(files.items()):
            # An entry's default date is fixed, so the same sources give the same bytes.
            entry = zipfile.ZipInfo(f"{ADD_ON.name}/{name}")
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="OUT.zip")
    build(parser.parse_args().out)
