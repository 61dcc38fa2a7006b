//! Problems with the place where each was found, and the list of them that a load gives.

use std::fmt;

use serde::Serialize;

use super::problem::{Details, Excerpt, Problem, Severity};
use super::wording::{clip, escape, quote};
use crate::hash::{HashMap, HashSet, hash};

/// A [`Problem`] and where it is. `Display` gives plain text with control characters escaped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// A stable name for this kind of problem, such as `wrong-type`.
    pub code: &'static str,
    /// What was found, and what is allowed.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// The file at fault, relative to the asset root.
    pub file: String,
    /// The object's name, `#3` for an unnamed one, or `material Tarmac`, or `scene Main`.
    pub node: Option<String>,
    /// The property, with the path to a nested value: `waves[2].count`.
    pub key: Option<String>,
    /// The objects that brought the file into the level, outermost first.
    pub prefab_chain: Vec<Holder>,
    /// The JSON at fault.
    pub excerpt: Option<Excerpt>,
    /// How many occurrences this stands for: 1, plus those that were counted and not listed.
    pub count: usize,
}

/// An object that instantiates a file: one link of [`Diagnostic::prefab_chain`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Holder {
    /// The file that the object is in.
    pub file: String,
    /// The object's name.
    pub node: String,
}

impl Diagnostic {
    /// A problem with `file` as a whole. For one with an object, see
    /// `Level::diagnose`.
    pub fn new(file: impl Into<String>, problem: Problem) -> Self {
        let Details { severity, code, message, help, key, node, excerpt } = *problem.details;
        let (file, prefab_chain) = (file.into(), Vec::new());
        Self { severity, code, message, help, file, node, key, prefab_chain, excerpt, count: 1 }
    }

    /// File, object, property and message, on one line that is safe to print.
    pub fn headline(&self) -> String {
        let mut line = escape(&self.file).into_owned();
        if let Some(node) = &self.node {
            line += &format!(", {}", quote(node));
        }
        if let Some(key) = &self.key {
            line += &format!(", `{}`", clip(key));
        }
        format!("{line}: {}", escape(&self.message))
    }

    /// The lines that follow the headline, as label and text: help, prefab chain and count.
    pub fn footnotes(&self) -> Vec<(&'static str, String)> {
        let help = self.help.iter().map(|help| ("help", escape(help).into_owned()));
        let chain = self.prefab_chain.iter().rev().map(|Holder { file, node }| {
            ("note", format!("instantiated by {} in {}", quote(node), escape(file)))
        });
        let count =
            (self.count > 1).then(|| ("note", format!("and {} more like it", self.count - 1)));
        help.chain(chain).chain(count).collect()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]: {}", self.severity, self.code, self.headline())?;
        self.footnotes().iter().try_for_each(|(label, text)| write!(f, "\n  {label}: {text}"))
    }
}

/// How many objects are listed for one mistake. Further copies add to the count of the last.
const COPIES_LISTED: usize = 5;
/// How many different mistakes are listed for one code in one file.
const MISTAKES_LISTED: usize = 200;

/// Gathers diagnostics, counting the copies of a mistake.
#[derive(Default)]
pub struct Log {
    listed: Vec<Diagnostic>,
    by_mistake: HashMap<u64, Vec<usize>>,
    by_code: HashMap<u64, Vec<usize>>,
    /// The [`link_hash`] of each file that [`soften_errors_in`](Self::soften_errors_in) was given.
    softened: HashSet<u64>,
}

impl Log {
    /// `locate` fills in what is costly to find, and runs only for a diagnostic that is listed.
    pub fn add(&mut self, file: &str, problem: Problem, locate: impl FnOnce(&mut Diagnostic)) {
        let details = &*problem.details;
        let code = hash((file, details.severity, details.code));
        let mistake = hash((code, &details.key, &details.message));
        let same_code = self.by_code.entry(code).or_default();
        let copies = self.by_mistake.get(&mistake).map_or(&[][..], Vec::as_slice);

        let same_node = copies.iter().find(|&&copy| self.listed[copy].node == details.node);
        let counted_with =
            same_node.or(copies.get(COPIES_LISTED - 1)).or(same_code.get(MISTAKES_LISTED - 1));
        if let Some(&earlier) = counted_with {
            self.listed[earlier].count += 1;
            return;
        }

        same_code.push(self.listed.len());
        self.by_mistake.entry(mistake).or_default().push(self.listed.len());
        let mut diagnostic = Diagnostic::new(file, problem);
        locate(&mut diagnostic);
        self.listed.push(diagnostic);
    }

    /// The errors so far.
    pub fn errors(&self) -> impl Iterator<Item = Diagnostic> {
        self.listed.iter().filter(|found| found.severity == Severity::Error).cloned()
    }

    /// Makes a warning of each error that lies in or below one of these files, under its holder.
    pub fn soften_errors_in(&mut self, files: Vec<(Holder, String)>) {
        self.softened.extend(files.iter().map(|(holder, file)| link_hash(holder, file)));
    }

    /// Returns the errors first, then warnings, then notes, each in the order found.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        for found in self.listed.iter_mut().filter(|it| it.severity == Severity::Error) {
            let chain = &found.prefab_chain;
            let inner = chain.iter().skip(1).map(|link| &link.file).chain([&found.file]);
            if chain
                .iter()
                .zip(inner)
                .any(|(it, file)| self.softened.contains(&link_hash(it, file)))
            {
                found.severity = Severity::Warning;
            }
        }
        self.listed.sort_by_key(|found| std::cmp::Reverse(found.severity));
        self.listed
    }
}

fn link_hash(holder: &Holder, file: &str) -> u64 {
    hash((&holder.file, &holder.node, file))
}
