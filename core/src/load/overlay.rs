//! Overrides from holders and edits from code, matched to the nodes that they change.

use std::borrow::Cow;

use super::run::{Owner, Run};
use crate::diagnostic::{Problem, code, quote};
use crate::document::NONE;
use crate::field::Overrides;
use crate::hash::{HashMap, HashSet};
use crate::level::{Overlay, Paths};
use crate::properties::{Finding, Layer, Origin, Raw, Scope};
use crate::schema::spelling;

type Properties<'a> = Vec<(&'a str, Raw<'a>)>;

/// The overrides of one instance.
pub(super) struct RuleSet<'a> {
    holder: u32,
    instance: u32,
    /// The next set around it.
    outer: Option<usize>,
    key: String,
    rules: Vec<Rule<'a>>,
    paths: Paths<'a>,
}

struct Rule<'a> {
    path: &'a str,
    table: Raw<'a>,
    properties: Properties<'a>,
    matches: usize,
}

#[derive(Default)]
pub(super) struct Overlays<'a> {
    sets: Vec<RuleSet<'a>>,
    /// For each instance the innermost set around it.
    innermost: Vec<Option<usize>>,
    /// For a node the tables laid on it, strongest first.
    laid: HashMap<u32, Vec<Properties<'a>>>,
    edited_nodes: usize,
}

impl<'a> Overlays<'a> {
    /// Is called for each instance in turn, with the instance that its holder is in.
    pub(super) fn inherit(&mut self, outer: Option<u32>, own: Option<RuleSet<'a>>) {
        let outer = outer.and_then(|outer| self.innermost[outer as usize]);
        self.innermost.push(own.is_some().then_some(self.sets.len()).or(outer));
        self.sets.extend(own.map(|own| RuleSet { outer, ..own }));
    }

    /// The sets around an instance, outermost first.
    fn in_force(&self, instance: usize) -> impl Iterator<Item = usize> + use<> {
        let outwards = std::iter::successors(self.innermost[instance], |&set| self.sets[set].outer);
        Vec::from_iter(outwards).into_iter().rev()
    }

    pub(super) fn reach(&self, node: u32) -> bool {
        !self.on(node).is_empty()
    }

    pub(super) fn on(&self, node: u32) -> &[Properties<'a>] {
        self.laid.get(&node).map_or(&[], Vec::as_slice)
    }

    pub(super) fn into_owned(self) -> HashMap<u32, Vec<Overlay>> {
        let own = |(key, value): (&str, Raw<'_>)| Overlay {
            key: key.into(),
            json: value.json.into(),
            origin: value.layer.origin,
            file: value.layer.document.map(|document| document.path.as_str().into()),
            file_renumbers: value.renumbers_keys(),
        };
        let nodes = self.laid.into_iter();
        nodes
            .map(|(node, tables)| (node, tables.into_iter().flatten().map(own).collect()))
            .collect()
    }
}

impl<'a> Run<'a> {
    /// `written` is where the overrides stand in a file. A build may instead have made them up.
    pub(super) fn read_overrides(
        &self,
        overrides: &Overrides,
        written: Option<(String, Raw<'a>)>,
        wanted_at: Raw<'a>,
        holder: u32,
        instance: u32,
    ) -> Option<RuleSet<'a>> {
        let keep = |text: Cow<'a, str>| match text {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => self.lasting.strings.alloc(text),
        };
        let members = |table: Raw<'a>| {
            table.members().into_iter().flatten().map(|(key, value)| (keep(key), value))
        };
        let json = overrides.json.as_deref()?;
        let made_up = || ("overrides".to_owned(), wanted_at.with(keep(json.to_owned().into())));
        let (key, mut whole) = written.unwrap_or_else(made_up);
        whole.layer.origin = Origin::Override;

        let rule = |(path, table)| {
            let mut properties: Properties<'a> = members(table).collect();
            // `Node::properties` lists the winner first.
            properties.sort_by_key(|(key, _)| {
                !spelling::strip_renumbering(key, whole.renumbers_keys()).1
            });
            Rule { path, table, properties, matches: 0 }
        };
        let rules: Vec<Rule<'a>> = members(whole).map(rule).collect();
        let paths = Paths::new(rules.iter().map(|rule| rule.path));
        Some(RuleSet { holder, instance, outer: None, key, rules, paths })
    }

    pub(super) fn match_overlays(&mut self, instance: usize) {
        let (hierarchy, overlays) = (&self.data.hierarchy, &mut self.overlays);
        let nodes = hierarchy.instances[instance].nodes.clone();

        let edits = &self.lasting.request.edits;
        if !edits.is_empty() {
            hierarchy.extend_keys(&mut self.references.keys);
            for node in nodes.clone() {
                let Some(edits) = edits.get(&self.references.keys[node as usize]) else { continue };
                let layer =
                    Layer { document: None, origin: Origin::Edit, scope: Scope::Node(node) };
                let table = edits.iter().map(|(key, json)| (&**key, Raw { json, layer }));
                overlays.laid.entry(node).or_default().push(table.collect());
                overlays.edited_nodes += 1;
            }
        }

        for set in overlays.in_force(instance) {
            let RuleSet { rules, paths, instance: within, .. } = &mut overlays.sets[set];
            for node in nodes.clone() {
                let mut table = Vec::new();
                for rule in paths.leading_to(hierarchy, node, Some(*within)) {
                    rules[rule].matches += 1;
                    table.extend(&rules[rule].properties);
                }
                if !table.is_empty() {
                    overlays.laid.entry(node).or_default().push(table);
                }
            }
        }
    }

    pub(super) fn report_unmatched_overlays(&mut self) {
        let sets = std::mem::take(&mut self.overlays.sets);
        sets.chunk_by(|a, b| a.holder == b.holder).for_each(|sets| self.report_mismatches(sets));
        let request = &self.lasting.request;
        if self.overlays.edited_nodes < request.edits.len() && !self.files.is_empty() {
            let message = "an object that the program edited is not in the level";
            self.report_file(
                &request.path,
                NONE,
                Problem::warning(code::UNMATCHED_OVERRIDE, message),
            );
        }
    }

    /// A holder may give one table to many instances, and mean a rule for only some of them.
    fn report_mismatches(&mut self, sets: &[RuleSet<'a>]) {
        let rules = || sets.iter().flat_map(|set| set.rules.iter().map(move |rule| (set, rule)));
        let used = rules().filter(|(_, rule)| rule.matches > 0);
        let mut settled: HashSet<_> = used.map(|(set, rule)| (&set.key, rule.path)).collect();
        for (set, rule) in rules() {
            if rule.matches > 1 || settled.insert((&set.key, rule.path)) {
                let problem = self.mismatch(set, rule).key(format!("{}.{}", set.key, rule.path));
                let at =
                    Raw { layer: Layer { origin: Origin::Own, ..rule.table.layer }, ..rule.table };
                self.report(Owner::Node(set.holder), Finding { problem, at: Some(at) });
            }
        }
    }

    fn mismatch(&mut self, set: &RuleSet<'_>, Rule { path, matches, .. }: &Rule<'_>) -> Problem {
        let hierarchy = &self.data.hierarchy;
        let instance = &hierarchy.instances[set.instance as usize];
        let file = quote(&hierarchy.files[instance.file as usize].document.path);
        if *matches > 1 {
            let message = format!("the override matches {matches} objects in {file}");
            return Problem::error(code::AMBIGUOUS_OVERRIDE, message).help(
                "put the name of an ancestor in front, as in \"Left/Wheel\", or \"/\" for a root",
            );
        }
        let names = instance.nodes.clone().filter_map(|node| hierarchy.name(node));
        Problem::warning(
            code::UNMATCHED_OVERRIDE,
            format!("the override matches no object in {file}"),
        )
        .help("for an object in a nested prefab, put its holder in front, as in \"Socket/Bulb\"")
        .suggest(self.references.suggestions.nearest(path, names))
    }
}
