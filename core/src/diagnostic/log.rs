use super::{Diagnostic, Problem, Severity};
use crate::hash::{HashMap, hash};

/// Objects listed for one mistake. Further copies add to the count of the last.
const COPIES_LISTED: usize = 5;
/// Different mistakes listed for one code in one file.
const MISTAKES_LISTED: usize = 200;

/// Gathers diagnostics, counting the copies of a mistake.
#[derive(Default)]
pub(crate) struct Log {
    listed: Vec<Diagnostic>,
    by_mistake: HashMap<u64, Vec<usize>>,
    by_code: HashMap<u64, Vec<usize>>,
}

impl Log {
    /// `locate` fills in what is costly to find, and runs only for a diagnostic that is listed.
    pub(crate) fn add(
        &mut self,
        file: &str,
        problem: Problem,
        locate: impl FnOnce(&mut Diagnostic),
    ) {
        let details = &*problem.0;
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

    /// Errors first, then warnings, then notes, each in the order found.
    pub(crate) fn finish(mut self) -> Vec<Diagnostic> {
        self.listed.sort_by_key(|found| std::cmp::Reverse::<Severity>(found.severity));
        self.listed
    }
}
