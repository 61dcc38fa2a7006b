//! Checking every level in a folder.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use gltf_components::{Diagnostic, Problem, Registry};

use super::{Banks, Check, Chosen, Verdict};
use crate::loading::from_root;

impl Check {
    pub(super) fn judge_folder(
        &self,
        registry: &Registry,
        folder: &Path,
        banks: &mut Banks,
    ) -> Vec<Verdict> {
        let root = self.loading.root_for(folder);
        let refuse = |folder: &Path, problem| {
            let path = Path::new(".").join(from_root(&root, folder)).to_string_lossy().into_owned();
            Verdict::new(&root, &path, vec![Diagnostic::new(&path, problem)])
        };

        let FoundFiles { files, unreadable } = FoundFiles::of(folder);
        let mut verdicts = Vec::new();
        for (folder, error) in unreadable {
            let message = format!("cannot list the folder: {error}");
            verdicts.push(refuse(&folder, Problem::error("unreadable-file", message)));
        }
        let loader = self.loading.loader(registry.clone(), &root);
        let load = |file: &PathBuf| self.loading.load_with(loader.clone(), root.clone(), file);
        verdicts.extend(files.iter().map(|file| self.judge(load(file), Chosen::ByFolder, banks)));
        if verdicts.is_empty() {
            let problem = Problem::error("no-levels", "there is no .glb or .gltf in this folder");
            return vec![refuse(folder, problem)];
        }
        without_prefabs(verdicts)
    }
}

/// The glTF files in a folder and below it.
pub(super) struct FoundFiles {
    /// Sorted.
    pub(super) files: Vec<PathBuf>,
    unreadable: Vec<(PathBuf, io::Error)>,
}

impl FoundFiles {
    pub(super) fn of(folder: &Path) -> Self {
        let (mut files, mut unreadable, mut pending) = (vec![], vec![], vec![folder.to_owned()]);
        while let Some(next) = pending.pop() {
            if let Err(error) = list(&next, &mut files, &mut pending) {
                unreadable.push((next, error));
            }
        }
        files.sort();
        Self { files, unreadable }
    }
}

/// Hidden names are passed over, and links to folders too, since they can form a loop.
fn list(folder: &Path, files: &mut Vec<PathBuf>, folders: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if name.starts_with('.') {
            continue;
        }
        if entry.file_type()?.is_dir() {
            folders.push(entry.path());
        } else if name.ends_with(".glb") || name.ends_with(".gltf") {
            files.push(entry.path());
        }
    }
    Ok(())
}

/// A prefab has been checked where it is used. On its own, its references to the level would dangle.
fn without_prefabs(verdicts: Vec<Verdict>) -> Vec<Verdict> {
    let position: HashMap<_, usize> = verdicts.iter().map(Verdict::file).zip(0..).collect();
    let mut is_prefab = vec![false; verdicts.len()];
    for user in &verdicts {
        let user_file = user.file();
        for &used in user.files.iter().filter_map(|file| position.get(file)) {
            // Files that use each other stay, or their cycle would go unreported.
            is_prefab[used] |= !verdicts[used].files.contains(&user_file);
        }
    }
    verdicts.into_iter().zip(is_prefab).filter(|(_, skip)| !skip).map(|(kept, _)| kept).collect()
}
