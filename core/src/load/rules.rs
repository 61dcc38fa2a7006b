//! The rules between components, and the components' own checks. Most need the finished level.

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Log, Problem, Severity, alternatives, code, quote};
use crate::ids::OwnerId;
use crate::level::{Columns, Level, LevelData, Owner, Role};
use crate::registry::{Entry, LateCheck, Registry};
use crate::schema::{ComponentSchema, OwnerKind, spelling};
use crate::value::{Finding, KeyedValue, Origin, Raw, TargetUse};

/// A check of one value, which waits for the finished level.
pub(super) struct ValueCheck {
    pub(super) value: KeyedValue,
    pub(super) check: LateCheck,
}

impl ValueCheck {
    pub(super) fn of_target(TargetUse { target, component, written }: TargetUse<'_>) -> Self {
        let key = component.to_owned();
        let check = move |owner: Owner<'_>, problems: &mut Vec<Problem>| {
            let Some(node) = owner.level().resolve(&target) else { return };
            if lacks(Owner::Node(node), &key) {
                let message = format!("{} has no `{key}`", quote(target.name()));
                let help = format!("pick an object that has `{key}`, or add it to this one");
                problems.push(Problem::error(code::WRONG_TARGET, message).help(help));
            }
        };
        Self { value: written, check: Box::new(check) }
    }
}

/// The reason not to build a component on `owner`. `at` is the value under its key.
pub(super) fn misplaced(schema: &ComponentSchema, owner: OwnerId, at: Raw<'_>) -> Option<Finding> {
    let kind = match owner {
        OwnerId::Node(_) => OwnerKind::Object,
        OwnerId::Material(_) => OwnerKind::Material,
        OwnerId::Scene => OwnerKind::Scene,
    };
    if schema.can_be_on(kind) {
        return None;
    }
    // A file may be both a level and a prefab.
    let problem = if at.place.origin == Origin::PrefabScene && schema.can_be_on(OwnerKind::Scene) {
        Problem::note(code::WRONG_OWNER, "it is for a level's scene, so the holder does not get it")
    } else {
        let allowed: Vec<_> = schema.on.iter().map(OwnerKind::to_string).collect();
        let allowed = alternatives(allowed.iter().map(String::as_str));
        Problem::error(code::WRONG_OWNER, format!("it goes on {allowed}, not on {kind}"))
    };
    Some(Finding::new(problem.key(&schema.key), at))
}

/// Makes the level, and runs every check on it. `log` has what was found before.
pub(super) fn check(
    registry: &Registry,
    data: LevelData,
    values: Vec<(OwnerId, ValueCheck)>,
    mut log: Log,
) -> Level {
    let level = Level { data: Arc::new(data), diagnostics: shared(log.errors().collect()) };
    // A prefab that lacks components is checked at each spawn, when it has them.
    if level.data.kept.unresolved.is_empty() || !matches!(level.data.recipe.role, Role::Prefab) {
        if !values.is_empty() {
            check_values(&level, values, &mut log);
        }
        check_components(&level, registry, &mut log);
    }
    Level { diagnostics: shared(log.finish()), ..level }
}

/// Most spawns have no diagnostics, and the default list needs no allocation.
fn shared(diagnostics: Vec<Diagnostic>) -> Arc<[Diagnostic]> {
    if diagnostics.is_empty() { Arc::default() } else { diagnostics.into() }
}

#[inline(never)]
fn check_values(level: &Level, values: Vec<(OwnerId, ValueCheck)>, log: &mut Log) {
    let mut problems = Vec::new();
    for (owner, ValueCheck { value, check }) in values {
        check(Owner::new(level, owner), &mut problems);
        for mut problem in problems.drain(..) {
            let key = spelling::join(&value.key, &problem.details.key.take().unwrap_or_default());
            let finding = Finding { problem: problem.key(key), at: Some(value.value.clone()) };
            owner.log(&level.data.tree, finding, log);
        }
    }
}

fn check_components(level: &Level, registry: &Registry, log: &mut Log) {
    let LevelData { nodes, materials, scene, .. } = &*level.data;
    let mut checker = Checker { level, registry, log, problems: Vec::new() };
    for entry in &registry.entries {
        if entry.steps.check.is_some() || !entry.ty.schema.requires.is_empty() {
            checker.check_each(entry, nodes, OwnerId::Node);
            checker.check_each(entry, materials, OwnerId::Material);
            checker.check_each(entry, scene, |()| OwnerId::Scene);
        }
    }
}

struct Checker<'a> {
    level: &'a Level,
    registry: &'a Registry,
    log: &'a mut Log,
    problems: Vec<Problem>,
}

impl Checker<'_> {
    /// Checks each component of `entry` that is in `columns`.
    #[inline]
    fn check_each<O: Copy + Ord>(
        &mut self,
        entry: &Entry,
        columns: &Columns<O>,
        id: impl Fn(O) -> OwnerId,
    ) {
        let Some(column) = columns.column(&entry.ty) else { return };
        let schema = &entry.ty.schema;
        for (owner, component) in column.iter() {
            let owner = Owner::new(self.level, id(owner));
            // A check may count on what its component requires.
            if !schema.requires.iter().all(|key| owner.has(key)) {
                self.problems.extend(missing_components(owner, schema));
            } else if let Some(check) = &entry.steps.check {
                check(component.as_any(), owner, &mut self.problems);
            }
            if !self.problems.is_empty() {
                self.report(owner, schema);
            }
        }
    }

    #[cold]
    fn report(&mut self, owner: Owner<'_>, schema: &ComponentSchema) {
        for mut problem in self.problems.drain(..) {
            let key = schema.blamed_key(problem.details.key.take());
            if problem.is_error() && is_imported(owner, self.registry, schema) {
                problem.soften();
            }
            owner.log(problem.key(key), self.log);
        }
    }
}

fn missing_components(owner: Owner<'_>, schema: &ComponentSchema) -> impl Iterator<Item = Problem> {
    schema.requires.iter().filter(move |key| lacks(owner, key)).map(|key| {
        Problem::error(code::MISSING_COMPONENT, format!("it needs `{key}` beside it"))
            .help(format!("add `{key}`, or remove `{}`", schema.key))
    })
}

/// Whether `owner` has the component only because of another tool's data.
fn is_imported(owner: Owner<'_>, registry: &Registry, schema: &ComponentSchema) -> bool {
    let mut keys = owner.properties().into_iter().filter(|property| {
        registry.reader_of(property).is_some_and(|(reader, field)| {
            reader.key == schema.key && field.is_none_or(|field| field.name == schema.key)
        })
    });
    keys.next().is_some_and(|key| key.origin == Origin::Imported)
}

/// Whether `owner` is without the component `key`, other than by a mistake in that component,
/// which has been reported.
fn lacks(owner: Owner<'_>, key: &str) -> bool {
    let is_blamed = |found: &Diagnostic| {
        found.severity == Severity::Error
            && found.node.as_deref() == Some(&*owner.id().label(&owner.level().data.tree))
    };
    let is_set = || owner.properties().iter().any(|it| spelling::find(&[key], it.key).is_some());
    let is_broken = || is_set() && owner.level().diagnostics().iter().any(is_blamed);
    !owner.has(key) && !is_broken()
}
