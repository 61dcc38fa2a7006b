//! From the properties of one owner to its components. Nothing here changes the level.
//!
//! `claims` sorts the properties by component. Each group is read against its schema onto a tape,
//! which gathers every error. serde makes the value from the tape, and the component's build step
//! runs. All that comes of it is returned as a `Built`, for the driver to commit. A component that
//! holds a reference cannot be built until every prefab is placed, so it waits for a second pass.

use std::hash::Hasher as _;

use super::built::{Built, as_written, blame, cause_of, warn_of_missing_files};
use super::caches::Caches;
use super::claims::Claimed;
use super::files::FileCache;
use super::instances::Instantiation;
use super::references::LevelResolver;
use super::rules::misplaced;
use super::settings::Settings;
use crate::diagnostic::{Problem, Severity, code};
use crate::hash::hasher;
use crate::ids::{ComponentId, OwnerId};
use crate::layers::Layers;
use crate::level::{Inputs, NewComponent, Site};
use crate::registry::{Context, Effects};
use crate::tree::Tree;
use crate::value::{KeyedValue, Member, Origin, Raw, Reader, Reading, Slot, Tape};

/// Which of an owner's components to build.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    /// The components that hold no reference.
    Plain,
    /// The components that hold one. They wait until every node that they could mean is there.
    References,
    /// Both, in a level whose nodes are all there.
    All,
}

impl Pass {
    fn takes(self, holds_references: bool) -> bool {
        self == Self::All || holds_references == (self == Self::References)
    }
}

/// What came of reading the properties of one component onto the tape.
enum ReadOutcome<'t> {
    /// There is nothing to build: the component is turned off, has an error, or is built already.
    Nothing,
    /// The component holds a reference, and waits for [`Pass::References`].
    Waits,
    Ready {
        /// The value under the component's key.
        at: Raw<'t>,
        /// Whether the same properties would give the same tape, and no message, on any owner.
        is_self_contained: bool,
    },
}

/// What building the components of one owner needs.
pub(super) struct Builder<'a, 't> {
    pub(super) settings: &'a Settings,
    pub(super) tree: &'t Tree,
    pub(super) site: Option<&'t Site>,
    pub(super) caches: &'t mut Caches,
    pub(super) owner: OwnerId,
    pub(super) pass: Pass,
    /// How many more nodes the level may have.
    pub(super) room: usize,
}

impl<'a: 't, 't> Builder<'a, 't> {
    /// Builds the components of the pass from all the properties that reach the owner.
    /// Returns `None` if it has none that matter, as most scenery has.
    #[inline]
    pub(super) fn build(&mut self, layers: &'t Layers) -> Option<Built<'a>> {
        let mut claimed = Claimed::default();
        self.caches.claims.sort(self.tree, layers, self.owner, &mut claimed);
        if claimed.members.is_empty() && claimed.findings.is_empty() {
            return None;
        }
        let mut built = self.build_from(&claimed.members);
        // An owner that waits is built twice, and is told of its other keys only the first time.
        if self.pass != Pass::References {
            built.unclaimed = claimed.findings;
        }
        Some(built)
    }

    /// Builds the components of the pass from `members`, which are sorted by component.
    pub(super) fn build_from(&mut self, members: &[Member<'t>]) -> Built<'a> {
        let mut built = Built::default();
        let mut reading = Reading::default();
        for group in members.chunk_by(|a, b| a.component == b.component) {
            let component = group[0].component.expect("a component has claimed it");
            let entry = &self.settings.registry.entries[component];
            if self.pass.takes(entry.holds_references) {
                if !self.copy_earlier_build(component, group, &mut built) {
                    self.build_or_fall_back(component, group, &mut reading, &mut built);
                }
            } else if entry.holds_opaque && self.pass == Pass::References {
                // Only reading an opaque value shows whether it holds a reference.
                self.build_or_fall_back(component, group, &mut reading, &mut built);
            } else {
                built.waits |= entry.holds_references;
            }
        }
        built.findings = std::mem::take(&mut reading.findings);
        built
    }

    /// Adds the component to `built` if the cache has it, and returns whether it did.
    fn copy_earlier_build(
        &mut self,
        id: ComponentId,
        members: &[Member<'_>],
        built: &mut Built<'a>,
    ) -> bool {
        let Caches { files, builds, holders, empty_lists, .. } = self.caches;
        let ty = &self.settings.registry.entries[id].ty;
        if holders.has_any(id)
            && let Some(holder) = self.owner.node()
            && let Some((kept, instantiation)) =
                holders.get(self.tree.instance(holder).file, id, members)
        {
            built.components.push(empty_lists.copy(id, ty, kept));
            built.instantiations.push(instantiation);
            return true;
        }
        let Some(key) = builds.key(id, members) else { return false };
        let mut cx = context(self.settings, self.tree, files, self.owner, self.room);
        let Some(kept) = builds.get(key, &mut cx) else { return false };
        built.components.push(empty_lists.copy(id, ty, &kept));
        built.depends_on_instance |= cx.effects.inputs.contains(Inputs::WORLD_TRANSFORM);
        true
    }

    /// Builds a component. If that fails and it has imported properties, it is built without them.
    fn build_or_fall_back(
        &mut self,
        id: ComponentId,
        members: &[Member<'t>],
        reading: &mut Reading<'t>,
        built: &mut Built<'a>,
    ) {
        let first_finding = reading.findings.len();
        self.build_one(id, members, reading, built);
        let has_failed = reading.findings[first_finding..].iter().any(|it| it.problem.is_error());
        if !has_failed || !members.iter().any(is_imported) {
            return;
        }
        let mut findings = reading.findings.split_off(first_finding);
        let own = Vec::from_iter(members.iter().filter(|it| !is_imported(it)).copied());
        let key = Slot::of_key(self.settings.registry.schema(id));
        if own.iter().any(|member| member.slot == key) {
            // The second build finds again what is wrong with the owner's own properties.
            findings.retain(|finding| finding.origin() == Origin::Imported);
            self.build_one(id, &own, reading, built);
        }
        // Another tool's data must not fail the load, but a wrong edit or override still does.
        for finding in findings.iter_mut().filter(|finding| !finding.origin().is_overlay()) {
            finding.problem.soften();
        }
        reading.findings.append(&mut findings);
    }

    /// Reads one component and runs its build step. Its problems go to `reading`, and the rest of
    /// what it makes to `built`.
    fn build_one(
        &mut self,
        id: ComponentId,
        members: &[Member<'t>],
        reading: &mut Reading<'t>,
        built: &mut Built<'a>,
    ) {
        let (at, is_self_contained) = match self.read(id, members, reading) {
            ReadOutcome::Ready { at, is_self_contained } => (at, is_self_contained),
            ReadOutcome::Nothing => return warn_of_missing_files(reading),
            ReadOutcome::Waits => {
                built.waits = true;
                return;
            }
        };
        let cache_under = is_self_contained.then_some(members);
        let effects = self.run_build_step(id, &reading.tape, at, cache_under, built);
        if !effects.is_empty() || !reading.targets.is_empty() {
            self.take_effects(effects, members, at, reading, built);
        }
        warn_of_missing_files(reading);
    }

    /// Ties what a build did to the properties that caused it. Most builds do nothing of the kind.
    #[inline(never)]
    fn take_effects(
        &mut self,
        effects: Effects,
        members: &[Member<'t>],
        at: Raw<'t>,
        reading: &mut Reading<'t>,
        built: &mut Built<'a>,
    ) {
        let id = members[0].component.expect("a component has claimed it");
        let entry = &self.settings.registry.entries[id];
        let is_plain_holder =
            effects.only_instantiates() && !entry.holds_references && !entry.holds_opaque;
        let Effects { problems, instances, alteration, overrides, checks, out_of_room, .. } =
            effects;

        let schema = &entry.ty.schema;
        let blame = |problem| blame(problem, schema, members, at);
        reading.findings.extend(problems.into_iter().map(blame));
        built.add_checks(checks, reading, schema, at);
        if out_of_room {
            self.room = 0;
            built.out_of_room.get_or_insert_with(|| blame(self.settings.limits.too_many_nodes()));
        }
        if let Some(alteration) = alteration {
            built.alteration.get_or_insert_default().merge(*alteration);
        }
        built.overrides.extend(as_written(&overrides, reading, at));
        let mut next_asset = 0;
        for instance in instances {
            let cause = cause_of(&instance, reading, &mut next_asset);
            let cause = cause.unwrap_or_else(|| KeyedValue::new(&schema.key, at));
            let overrides = as_written(&instance.overrides, reading, cause.value.as_raw());
            built.instantiations.push(Instantiation { component: id, instance, cause, overrides });
        }

        warn_of_missing_files(reading);
        if is_plain_holder
            && reading.findings.is_empty()
            && let Some(component) = built.components.last().filter(|last| last.id == id)
            && let Some(instantiation) = built.instantiations.last()
        {
            self.caches.holders.offer(
                self.owner.file(self.tree),
                members,
                component,
                instantiation,
            );
        }
    }

    /// Checks the properties of one component, and writes them to the tape of `reading`.
    #[inline]
    fn read(
        &mut self,
        id: ComponentId,
        members: &[Member<'t>],
        reading: &mut Reading<'t>,
    ) -> ReadOutcome<'t> {
        let Settings { registry, ignored, limits, .. } = self.settings;
        let (entry, schema) = (&registry.entries[id], registry.schema(id));
        let Caches { files: FileCache { locator, .. }, references, .. } = self.caches;
        let resolver = &mut LevelResolver { tree: self.tree, references, site: self.site, locator };
        let first_finding = reading.findings.len();
        let mut reader = Reader::new(reading, resolver, ignored, limits.value_depth);
        let at = reader.component(schema, members);

        let mut holds_references = entry.holds_references;
        if entry.holds_opaque {
            // Only the type's own `Deserialize` knows which opaque strings are references or paths.
            let deserialize = |tape: &Tape<'_>| drop((entry.steps.read)(tape));
            holds_references |= at.is_some() && reader.find_links(deserialize);
            if !self.pass.takes(holds_references) {
                reader.discard(first_finding);
                return if holds_references { ReadOutcome::Waits } else { ReadOutcome::Nothing };
            }
            if at.is_some() && !reader.resolve_links() {
                return ReadOutcome::Nothing;
            }
        }
        let Some(at) = at else { return ReadOutcome::Nothing };

        let goes_anywhere = schema.on.is_empty();
        if !goes_anywhere && let Some(finding) = misplaced(schema, self.owner, at) {
            reader.discard(first_finding);
            reading.findings.push(finding);
            return ReadOutcome::Nothing;
        }
        // What a path or a reference means can change while the properties stay the same.
        let has_links = holds_references || !reading.assets.is_empty();
        let is_quiet = reading.findings.len() == first_finding;
        ReadOutcome::Ready { at, is_self_contained: goes_anywhere && is_quiet && !has_links }
    }

    /// Runs the component's own code, and adds the component to `built` unless there is an error.
    /// With `cache_under`, it may be kept for other builds from those same properties.
    fn run_build_step(
        &mut self,
        id: ComponentId,
        tape: &Tape<'_>,
        at: Raw<'t>,
        cache_under: Option<&[Member<'_>]>,
        built: &mut Built<'a>,
    ) -> Effects {
        let entry = &self.settings.registry.entries[id];
        let Caches { files, builds, empty_lists, .. } = self.caches;
        let mut cx = context(self.settings, self.tree, files, self.owner, self.room);
        cx.written_in = at.place.document;
        tape.fingerprint(&mut cx.fingerprint);
        let mut value = empty_lists.take(id, &entry.ty);
        let is_built = (entry.steps.build)(tape, &mut cx, &mut *value).unwrap_or_else(|problem| {
            cx.report(problem.with_severity(Severity::Error));
            false
        });

        // By the pass for references, the nodes below have been built.
        if cx.effects.alters() && (cx.node.is_none() || self.pass == Pass::References) {
            let message = "only an object's component that holds no reference can alter objects";
            cx.report(Problem::error(code::NOT_AN_OBJECT, message));
        }
        let has_failed = cx.effects.has_failed();
        if is_built && !has_failed {
            let component =
                NewComponent { id, ty: &entry.ty, value, fingerprint: cx.fingerprint.finish() };
            if let Some(members) = cache_under
                && cx.effects.is_cacheable()
            {
                builds.offer(members, &component, &mut cx);
            }
            built.components.push(component);
        }
        let mut effects = cx.effects;
        if has_failed || !is_built {
            effects.checks.clear();
        }
        if has_failed || effects.out_of_room {
            effects.instances.clear();
            (effects.alteration, effects.overrides) = Default::default();
        }
        if effects.out_of_room {
            // The driver reports the limit once, whatever each build made of the refusal.
            effects.problems.retain(|problem| problem.details.code != code::LIMIT_EXCEEDED);
        }
        built.depends_on_instance |= effects.inputs.contains(Inputs::WORLD_TRANSFORM);
        effects
    }
}

fn is_imported(member: &Member<'_>) -> bool {
    member.value.place.origin == Origin::Imported
}

fn context<'c>(
    settings: &'c Settings,
    tree: &'c Tree,
    files: &'c mut FileCache,
    owner: OwnerId,
    room: usize,
) -> Context<'c> {
    let file = owner.file(tree);
    let (geometry, meshes) = files.geometry(file);
    Context {
        tree,
        node: owner.node(),
        document: &tree.files[file].document,
        written_in: None,
        geometry,
        meshes,
        limits: &settings.limits,
        room,
        fingerprint: hasher(),
        effects: Effects::default(),
    }
}
