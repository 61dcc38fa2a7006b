use super::{Level, Node, Scene};
use crate::diagnostic::{Diagnostic, Log, Problem};
use crate::document::label_of;
use crate::schema::spelling;

impl Level {
    /// Locates and counts problems that you found in this level, as the loader does with its own.
    pub fn diagnose<'a>(
        &'a self,
        problems: impl IntoIterator<Item = (Node<'a>, Problem)>,
    ) -> Vec<Diagnostic> {
        let mut log = Log::default();
        problems.into_iter().for_each(|(node, problem)| node.log(problem, &mut log));
        log.finish()
    }
}

impl Scene<'_> {
    /// Locates problems that you found in the scene's own components.
    pub fn diagnose(self, problems: impl IntoIterator<Item = Problem>) -> Vec<Diagnostic> {
        let subject = label_of("scene", self.name(), 0);
        let mut log = Log::default();
        for problem in problems {
            log.add(self.0.path(), problem.node(subject.clone()), |_| {});
        }
        log.finish()
    }
}

impl Node<'_> {
    pub(crate) fn log(self, problem: Problem, log: &mut Log) {
        let hierarchy = &self.level.data.hierarchy;
        log.add(self.file(), problem.node(hierarchy.label(self.index)), |diagnostic| {
            diagnostic.prefab_chain = hierarchy.prefab_chain(hierarchy.instance(self.index).holder);
            let key = diagnostic.key.as_deref().and_then(|path| path.split(['.', '[']).next());
            let blamed = self.properties().find(|property| {
                let (typed, _) = spelling::strip_renumbering(property.key, property.file_renumbers);
                spelling::find(key.as_slice(), typed).is_some()
            });
            let document = &hierarchy.file(self.index).document;
            diagnostic.excerpt = blamed.and_then(|property| document.excerpt(property.json));
        });
    }
}
