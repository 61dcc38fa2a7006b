//! The manual says what the repository does. Its snippets are compiled as doctests.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap().replace("\r\n", "\n")
}

fn pages() -> Vec<String> {
    let names = fs::read_dir(root().join("docs")).unwrap().map(|file| file.unwrap().file_name());
    let paths = names.map(|name| format!("docs/{}", name.display()));
    paths.filter(|path| path.ends_with(".md")).collect()
}

#[test]
fn the_readme_shows_the_example_that_it_runs() {
    let example = read("components/examples/boost.rs");
    assert!(read("README.md").contains(example.split_once("\n\n").unwrap().1));
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    assert_eq!(pages().iter().find(|page| !readme.contains(&format!("({page})"))), None);
}

/// Gathers the text of each file that a crate in or below `folder` includes as documentation.
fn gather_doctested(folder: &Path, texts: &mut Vec<String>) {
    if let Ok(source) = fs::read_to_string(folder.join("src/lib.rs")) {
        let included =
            source.lines().filter_map(|line| line.strip_prefix("#[doc = include_str!(\""));
        for path in included.filter_map(|rest| rest.split('"').next()) {
            texts.push(read(folder.join("src").join(path)));
        }
    }
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type().unwrap().is_dir() && name != "target" && !name.starts_with('.') {
            gather_doctested(&entry.path(), texts);
        }
    }
}

#[test]
fn every_page_with_rust_in_it_is_compiled() {
    // Texts are compared, not paths, because a crate may include a page through a link.
    let mut doctested = Vec::new();
    gather_doctested(&root(), &mut doctested);
    for page in pages().into_iter().chain(["README.md".to_owned()]) {
        let text = read(&page);
        assert!(doctested.contains(&text) || !text.contains("```rust"), "no crate compiles {page}");
    }
}

/// A page without its blocks of code.
fn prose(page: impl AsRef<Path>) -> String {
    read(page).split("```").step_by(2).collect()
}

/// The anchor that GitHub gives each heading of a page.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.chars().filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter)).collect()
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in pages().into_iter().chain(["README.md".to_owned()]) {
        let (text, path) = (prose(&page), root().join(&page));
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{page}: {link}");
            let has_anchor = anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor);
            assert!(has_anchor, "{page}: {link}");
        }
    }
}
