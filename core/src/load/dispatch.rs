//! From the properties of one owner to its components.

use super::expand::Wanted;
use super::gather::Table;
use super::links::{Mentions, Resolver};
use super::run::{Owner, Run};
use crate::diagnostic::{Problem, Severity, code};
use crate::hash::hasher;
use crate::properties::{Finding, Member, Raw, Reader, Tape};
use crate::registry::{Context, Entry, Output, key_slot};
use crate::schema::ComponentSchema;

/// Components that hold references are built in a later pass, when every node is there.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    Plain,
    References,
}

/// Buffers that every owner reuses.
#[derive(Default)]
pub(super) struct Scratch<'a> {
    table: Table<'a>,
    members: Vec<Member<'a>>,
    tape: Tape<'a>,
    mentions: Mentions<'a>,
    output: Output,
    findings: Vec<Finding<'a>>,
    wanted: Vec<Wanted<'a>>,
    /// Each component of the last owner, with its row.
    pub(super) built: Vec<(u32, u32)>,
}

impl<'a> Run<'a> {
    /// Builds the components of a pass. Says whether any other instance would get the same ones.
    pub(super) fn dispatch(&mut self, owner: Owner, mut pass: Pass) -> bool {
        let mut table = std::mem::take(&mut self.scratch.table);
        self.scratch.output.depends_on_instance = false;
        let waits = loop {
            let waits = self.build_all(owner, pass, &mut table);
            if self.scratch.wanted.is_empty() {
                break waits;
            }
            self.scratch.output.depends_on_instance = true;
            let wanted = std::mem::take(&mut self.scratch.wanted);
            if !self.instantiate(owner.node(), &wanted) {
                break waits;
            }
            // A prefab's scene has properties for its holder, so the holder starts again.
            self.retract(owner, &mut table);
            pass = Pass::Plain;
        };
        self.waiting.extend(waits.then_some(owner));

        if pass == Pass::References {
            table.findings.clear();
        }
        table.findings.append(&mut self.scratch.findings);
        let is_clean = table.findings.is_empty();
        table.findings.drain(..).for_each(|finding| self.report(owner, finding));
        self.scratch.table = table;
        is_clean && !waits && !self.scratch.output.depends_on_instance
    }

    /// Says whether components are left for the later pass.
    fn build_all(&mut self, owner: Owner, pass: Pass, table: &mut Table<'a>) -> bool {
        self.gather(owner, table);
        self.scratch.built.clear();
        let mut waits = false;
        for group in table.members.chunk_by(|a, b| a.0 == b.0) {
            let entry = &self.loader.registry.entries[group[0].0 as usize];
            if entry.holds_references == (pass == Pass::References) {
                self.scratch.members.clear();
                self.scratch.members.extend(group.iter().map(|&(_, member)| member));
                self.build(owner, group[0].0, entry);
            } else {
                waits |= entry.holds_references;
            }
        }
        waits
    }

    fn retract(&mut self, owner: Owner, table: &mut Table<'a>) {
        let (store, id) = owner.place();
        for group in table.members.chunk_by(|a, b| a.0 == b.0) {
            self.columns[store][group[0].0 as usize]
                .iter_mut()
                .for_each(|column| column.retract(id));
        }
        self.scratch.findings.clear();
        // A note is given only once, so it would not be found again.
        table.findings.retain(|finding| finding.problem.0.severity == Severity::Note);
    }

    fn build(&mut self, owner: Owner, index: u32, entry: &'a Entry) {
        if let Some(at) = self.read_properties(&entry.schema) {
            self.run_build(owner, index, entry, at);
        }
        let Scratch { mentions, findings, .. } = &mut self.scratch;
        mentions.overrides.clear();
        for asset in mentions.assets.drain(..) {
            let warning =
                asset.problem.map(|problem| problem.severity(Severity::Warning).key(asset.key));
            findings.extend(warning.map(|problem| Finding { problem, at: Some(asset.at) }));
        }
    }

    /// Fills the tape. Gives the value under the key, if the component is there and has no errors.
    fn read_properties(&mut self, schema: &'a ComponentSchema) -> Option<Raw<'a>> {
        let Scratch { members, tape, mentions, findings, .. } = &mut self.scratch;
        let hierarchy = &self.data.hierarchy;
        let links = &mut Resolver {
            hierarchy,
            references: &mut self.references,
            locator: &mut self.locator,
            mentions,
        };
        let (ignored, depth_limit) = (&*self.loader.ignored, self.loader.limits.value_depth);
        let mut reader = Reader { tape, findings, links, ignored, depth_limit, errors: 0 };
        let at = reader.component(schema, key_slot(schema), members);
        at.filter(|_| reader.errors == 0)
    }

    fn run_build(&mut self, owner: Owner, index: u32, entry: &'a Entry, at: Raw<'a>) {
        let ((store, id), file) = (owner.place(), self.file_of(owner));
        let room = self.loader.limits.nodes.saturating_sub(self.promised_nodes());
        let room = if self.over_limit { 0 } else { room };
        let (file, scratch) = (&mut self.files[file], &mut self.scratch);
        let column = self.columns[store][index as usize]
            .get_or_insert_with(|| entry.steps.new_column(entry.schema.clone()));
        let mut cx = Context {
            hierarchy: &self.data.hierarchy,
            node: owner.node(),
            document: file.document,
            meshes: &mut file.geometry,
            limits: &self.loader.limits,
            room,
            inputs: hasher(),
            output: &mut scratch.output,
        };
        scratch.tape.fingerprint(&mut cx.inputs);

        let row = column.owners.len();
        if let Err(problem) = entry.steps.build(&scratch.tape, cx, column, id) {
            scratch.output.problems.push(problem.severity(Severity::Error));
        }
        if std::mem::take(&mut scratch.output.out_of_room) {
            // The limit is reported once, whatever the build made of the refusal.
            scratch.output.instances.clear();
            scratch.output.problems.retain(|problem| problem.0.code != code::LIMIT_EXCEEDED);
            if !std::mem::replace(&mut self.over_limit, true) {
                scratch.output.problems.push(self.loader.limits.too_many_nodes());
            }
        }
        if column.owners.len() > row {
            scratch.built.push((index, row as u32));
        }
        if !(scratch.output.problems.is_empty() && scratch.output.instances.is_empty()) {
            scratch.collect_output(index, &entry.schema, at);
        }
    }
}

impl<'a> Scratch<'a> {
    /// Ties what a build reported and instantiated to the properties that it came from.
    fn collect_output(&mut self, entry: u32, schema: &ComponentSchema, at: Raw<'a>) {
        if self.output.problems.iter().any(Problem::is_error) {
            self.output.instances.clear();
        }
        for problem in self.output.problems.drain(..) {
            self.findings.push(blame(problem, schema, &self.members, at));
        }
        let (assets, mut next) = (&mut self.mentions.assets, 0);
        for instance in self.output.instances.drain(..) {
            // A list of files is instantiated in order, so the search goes on from the last one.
            let mut onwards = (next..assets.len()).chain(0..next);
            let found = onwards.find(|&asset| assets[asset].path == instance.path.as_str());
            next = found.map_or(next, |asset| asset + 1);
            let asset = found.map(|asset| &mut assets[asset]);
            let (key, at) = asset.map_or_else(
                || (schema.key.clone(), at),
                |asset| {
                    // Instantiating the file will fail, and say why.
                    asset.problem.take_if(|problem| problem.is_error());
                    (asset.key.clone(), asset.at)
                },
            );
            let mut written = self.mentions.overrides.iter();
            let overrides = written
                .find(|(_, raw)| Some(raw.json) == instance.overrides.json.as_deref())
                .cloned();
            self.wanted.push(Wanted { entry, instance, key, at, overrides });
        }
    }
}

/// A build names one of its fields, or none, and then the key is blamed.
fn blame<'a>(
    mut problem: Problem,
    schema: &ComponentSchema,
    members: &[Member<'a>],
    at: Raw<'a>,
) -> Finding<'a> {
    let key = schema.blamed(problem.0.key.take());
    let name = key.split(['.', '[']).next().unwrap_or_default();
    let slot = schema.sibling_fields().iter().position(|sibling| sibling.name == name);
    let given = members.iter().find(|member| Some(member.slot as usize) == slot);
    Finding { problem: problem.key(key), at: Some(given.map_or(at, |member| member.value)) }
}
