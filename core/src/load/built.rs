//! What the builder returns, and which property each part of that is blamed on.

use smallvec::SmallVec;

use super::instances::Instantiation;
use super::rules::ValueCheck;
use crate::diagnostic::{Problem, Severity};
use crate::field::Overrides;
use crate::level::NewComponent;
use crate::registry::{Instance, LateCheck};
use crate::schema::{ComponentSchema, spelling};
use crate::tree::Alteration;
use crate::value::{AssetUse, Finding, KeyedValue, Member, Raw, Reading};

/// All that came of one pass over one owner.
#[derive(Default)]
pub(super) struct Built<'a> {
    pub(super) components: SmallVec<[NewComponent<'a>; 2]>,
    pub(super) instantiations: Vec<Instantiation>,
    pub(super) alteration: Option<Box<Alteration>>,
    /// The tables of overrides for the nodes below the owner.
    pub(super) overrides: Vec<KeyedValue>,
    /// The problems with the keys that no component reads.
    pub(super) unclaimed: Vec<Finding>,
    /// The problems with the components.
    pub(super) findings: Vec<Finding>,
    pub(super) checks: Vec<ValueCheck>,
    /// The error of the first build that asked for more nodes than the level has room for.
    pub(super) out_of_room: Option<Finding>,
    /// Whether the owner has components that wait for [`Pass::References`].
    pub(super) waits: bool,
    /// Whether another instance of the same prefab could get another result.
    pub(super) depends_on_instance: bool,
}

impl Built<'_> {
    /// Whether copying the components does all that building them again would.
    pub(super) fn is_reusable(&self) -> bool {
        let is_quiet =
            self.unclaimed.is_empty() && self.findings.is_empty() && self.out_of_room.is_none();
        let is_done = self.instantiations.is_empty() && self.checks.is_empty() && !self.waits;
        is_quiet && is_done && !self.depends_on_instance && !self.alters()
    }

    /// Whether the owner or the nodes below it are to be changed.
    pub(super) fn alters(&self) -> bool {
        self.alteration.is_some() || !self.overrides.is_empty()
    }

    /// Keeps the checks of a component's targets, and those of the components `nested` in it.
    pub(super) fn add_checks(
        &mut self,
        nested: Vec<(String, LateCheck)>,
        reading: &mut Reading<'_>,
        schema: &ComponentSchema,
        at: Raw<'_>,
    ) {
        self.checks.extend(reading.targets.drain(..).map(ValueCheck::of_target));
        for (path, check) in nested {
            let key = schema.blamed_key(Some(path).filter(|path| !path.is_empty()));
            self.checks.push(ValueCheck { value: KeyedValue::new(key, at), check });
        }
    }
}

/// Reports the problems with paths that no instance has taken over. They do not fail the load.
#[inline]
pub(super) fn warn_of_missing_files(reading: &mut Reading<'_>) {
    if reading.assets.is_empty() {
        return;
    }
    for AssetUse { problem, written, .. } in reading.assets.drain(..) {
        if let Some(problem) = problem {
            reading.findings.push(written.blame(problem.with_severity(Severity::Warning)));
        }
    }
}

/// Ties a build's problem to the field that it names, or else to `at`, the value under the key.
pub(super) fn blame(
    mut problem: Problem,
    schema: &ComponentSchema,
    members: &[Member<'_>],
    at: Raw<'_>,
) -> Finding {
    let key = schema.blamed_key(problem.details.key.take());
    let is_blamed = |member: &&Member<'_>| {
        member.slot.sibling(schema).is_some_and(|field| field.name == spelling::first_key(&key))
    };
    let at = members.iter().find(is_blamed).map_or(at, |member| member.value);
    Finding::new(problem.key(key), at)
}

/// The property that gave the path of `instance`. A list of files is instantiated in order, so the
/// search starts at `next`, which is after the last one found.
pub(super) fn cause_of(
    instance: &Instance,
    reading: &mut Reading<'_>,
    next: &mut usize,
) -> Option<KeyedValue> {
    let assets = &mut reading.assets;
    let mut onwards = (*next..assets.len()).chain(0..*next);
    let found = onwards.find(|&asset| *assets[asset].path == *instance.path.as_str())?;
    *next = found + 1;
    // If the file is missing, instantiating it will fail and say so.
    assets[found].problem.take_if(|problem| problem.is_error());
    Some(assets[found].written.clone())
}

/// The overrides as the level has them. Those that a build made up count as written at `beside`.
pub(super) fn as_written(
    overrides: &Overrides,
    reading: &Reading<'_>,
    beside: Raw<'_>,
) -> Option<KeyedValue> {
    let json = overrides.json.as_deref()?;
    let written = reading.overrides.iter().find(|written| written.value.as_raw().json == json);
    let made_up = || KeyedValue::new("overrides", beside.with_json(json));
    Some(written.cloned().unwrap_or_else(made_up))
}
