//! The levels that are loaded, each with its true totals.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::Result;
use crate::totals::Totals;

#[derive(Clone)]
pub(crate) struct Fixture {
    pub(crate) path: PathBuf,
    pub(crate) totals: Totals,
}

/// A level from `make_level.py`. The largest takes a minute, so they are kept between runs.
pub(crate) fn generated(folder: &Path, nodes: usize) -> Result<Fixture> {
    let path = folder.join(format!("{nodes}.glb"));
    let totals = path.with_extension("json");
    if !totals.exists() {
        eprintln!("writing {}", path.display());
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/make_level.py");
        let made = Command::new("python3")
            .arg(script)
            .arg(&path)
            .arg(format!("--nodes={nodes}"))
            .output()?;
        if !made.status.success() {
            return Err(String::from_utf8_lossy(&made.stderr).into());
        }
        fs::write(&totals, made.stdout)?;
    }
    Ok(Fixture { path, totals: serde_json::from_slice(&fs::read(totals)?)? })
}

impl Fixture {
    /// The same level, with `padding` more bytes in its binary chunk.
    pub(crate) fn padded(&self, padding: u32) -> Result<Self> {
        let mut glb = fs::read(&self.path)?;
        let word =
            |glb: &[u8], at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|byte| glb[at + byte]));
        for length in [8, 20 + word(&glb, 12) as usize] {
            let grown = word(&glb, length) + padding;
            glb[length..length + 4].copy_from_slice(&grown.to_le_bytes());
        }
        let path = self.path.with_extension("padded.glb");
        fs::write(&path, &glb)?;
        fs::File::options()
            .write(true)
            .open(&path)?
            .set_len(glb.len() as u64 + u64::from(padding))?;
        Ok(Self { path, ..*self })
    }

    /// The same level, with one digit of one friction changed.
    pub(crate) fn edited(&self) -> Result<Self> {
        let (mut glb, needle) = (fs::read(&self.path)?, b"\"friction\":0.");
        let middle = glb.len() / 2;
        let found = glb[middle..].windows(needle.len()).position(|window| window == needle);
        glb[middle + found.ok_or("no friction")? + needle.len()] ^= 1;
        let path = self.path.with_extension("edited.glb");
        fs::write(&path, glb)?;
        Ok(Self { path, ..*self })
    }

    /// A level of `count` holders, each with this one as its prefab.
    pub(crate) fn instanced(&self, count: usize) -> Result<Self> {
        let prefab = self.path.file_name().and_then(|name| name.to_str());
        let holder = |n| json!({"extras": {"prefab": prefab}, "name": format!("Spot.{n:03}"), "translation": [n % 100, 0, n / 100]});
        let (roots, nodes): (Vec<_>, Vec<_>) = (0..count).map(|n| (n, holder(n))).unzip();
        let path = self.path.with_extension("instanced.gltf");
        fs::write(
            &path,
            json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": roots}], "nodes": nodes})
                .to_string(),
        )?;
        let one = self.totals;
        let totals = Totals {
            nodes: count * (one.nodes + 1),
            bodies: count * one.bodies,
            sounds: count * one.sounds,
            splines: count * one.splines,
            spline_points: count * one.spline_points,
            total_mass: count as f64 * one.total_mass,
        };
        Ok(Self { path, totals })
    }
}

/// The level that [`Fixture::edited`] made `edited` from.
pub(crate) fn original_of(edited: &Path) -> PathBuf {
    edited.with_extension("").with_extension("glb")
}
