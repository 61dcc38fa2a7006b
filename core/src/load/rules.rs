//! The rules between components, and the components' own checks. Most need the finished level.

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Log, Problem, Severity, alternatives, code, quote};
use crate::ids::OwnerId;
use crate::level::{AnyComponent, Level, LevelData, Owner, Role};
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
    let level = Level { data: Arc::new(data), diagnostics: log.errors().collect() };
    // A prefab that lacks components is checked at each spawn, when it has them.
    if level.data.kept.unresolved.is_empty() || !matches!(level.data.recipe.role, Role::Prefab) {
        check_values(&level, values, &mut log);
        check_components(&level, registry, &mut log);
    }
    Level { diagnostics: log.finish().into(), ..level }
}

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
    let mut problems = Vec::new();
    for entry in &registry.entries {
        let schema = &entry.ty.schema;
        if entry.steps.check.is_none() && schema.requires.is_empty() {
            continue;
        }
        for (owner, component) in owners(level, entry) {
            let missing = schema.requires.iter().filter(|key| lacks(owner, key));
            problems.extend(missing.map(|key| {
                Problem::error(code::MISSING_COMPONENT, format!("it needs `{key}` beside it"))
                    .help(format!("add `{key}`, or remove `{}`", schema.key))
            }));
            // A check may count on what its component requires.
            let is_whole = schema.requires.iter().all(|key| owner.has(key));
            if let Some(check) = entry.steps.check.as_ref().filter(|_| is_whole) {
                check(component.as_any(), owner, &mut problems);
            }
            for mut problem in problems.drain(..) {
                let key = schema.blamed_key(problem.details.key.take());
                if problem.is_error() && is_imported(owner, registry, schema) {
                    problem = problem.with_severity(Severity::Warning);
                }
                owner.log(problem.key(key), log);
            }
        }
    }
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

/// Each node, material or scene that has the component of `entry`.
fn owners<'a>(
    level: &'a Level,
    entry: &Entry,
) -> impl Iterator<Item = (Owner<'a>, AnyComponent<'a>)> {
    let (data, ty) = (&level.data, &*entry.ty);
    let nodes = data.nodes.column(ty).into_iter().flat_map(|column| column.iter());
    let materials = data.materials.column(ty).into_iter().flat_map(|column| column.iter());
    let scene = data.scene.column(ty).into_iter().flat_map(|column| column.iter());
    (nodes.map(|(id, it)| (OwnerId::Node(id), it)))
        .chain(materials.map(|(id, it)| (OwnerId::Material(id), it)))
        .chain(scene.map(|((), it)| (OwnerId::Scene, it)))
        .map(move |(id, component)| (Owner::new(level, id), component))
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
