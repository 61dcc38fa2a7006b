//! Which changes to components break the levels that were made before them.

use std::fmt::Display;

use serde_json::Value;

use super::component::{ComponentSchema, Layout};
use super::manifest::{Manifest, is_near};
use super::rules::OwnerKind;
use super::spelling::{self, Named};
use super::types::{self, Field, Float, Type, Variant};
use crate::diagnostic::{Problem, clip, code};
use crate::hash::HashMap;

impl Manifest {
    /// An error for each change that would make a level written for `old` fail or load differently.
    ///
    /// ```
    /// # use gltf_components::{Registry, schema::Manifest};
    /// # let committed = serde_json::to_string(&Registry::new().manifest())?;
    /// let old = Manifest::from_json(&committed)?;
    /// assert_eq!(Registry::linked()?.manifest().breaking_changes_since(&old), []);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn breaking_changes_since(&self, old: &Self) -> Vec<Problem> {
        let mut breaks = Breaks::default();
        breaks.check_merges("", old.components(), self.components());
        for old in old.components() {
            if let Some(new) = breaks.successor("component", old, self.components(), &old.key) {
                breaks.component(old, new);
            }
        }
        breaks.0
    }
}

const WOULD_NOT_LOAD: &str = "a level that breaks the new rule would not load";

/// The breaking changes found so far.
#[derive(Default)]
struct Breaks(Vec<Problem>);

impl Breaks {
    fn add(&mut self, path: &str, message: String, help: &str) {
        self.0.push(Problem::error(code::BREAKING_CHANGE, message).key(path).help(help));
    }

    fn compare<T: PartialEq + Display>(&mut self, path: &str, what: &str, old: T, new: T) {
        if old != new {
            let help = "keep it as it was, and give the new meaning a new name";
            self.add(path, format!("its {what} changed from {old} to {new}"), help);
        }
    }

    /// The one of `new` that answers to `old`'s name. It must answer to its aliases too.
    fn successor<'n, N: Named>(
        &mut self,
        kind: &str,
        old: &N,
        new: &'n [N],
        path: &str,
    ) -> Option<&'n N> {
        let successor = spelling::find(new, old.name());
        let help = |name| format!("if it was renamed, add `alias = \"{}\"`", clip(name));
        let Some(successor) = successor else {
            self.add(path, format!("the {kind} was removed"), &help(old.name()));
            return None;
        };
        for alias in
            old.aliases().iter().filter(|alias| spelling::find(new, alias) != Some(successor))
        {
            self.add(path, format!("its alias `{}` was removed", clip(alias)), &help(alias));
        }
        Some(&new[successor])
    }

    /// A level may have set both of two things that now have one successor.
    fn check_merges<N: Named>(&mut self, prefix: &str, old: &[N], new: &[N]) {
        let mut firsts = HashMap::default();
        for name in old.iter().map(Named::name) {
            let earlier =
                spelling::find(new, name).and_then(|successor| firsts.insert(successor, name));
            if let Some(other) = earlier {
                let message = format!("it is now another name for `{}`", clip(other));
                let help = "a level that sets both would not load: keep them apart";
                self.add(&format!("{prefix}{name}"), message, help);
            }
        }
    }

    fn component(&mut self, old: &ComponentSchema, new: &ComponentSchema) {
        for key in new.requires.iter().filter(|key| !old.requires.contains(key)) {
            self.add(&old.key, format!("it now requires `{}`", clip(key)), WOULD_NOT_LOAD);
        }
        for kind in [OwnerKind::Object, OwnerKind::Material, OwnerKind::Scene] {
            if old.can_be_on(kind) && !new.can_be_on(kind) {
                self.add(&old.key, format!("it can no longer be on {kind}"), WOULD_NOT_LOAD);
            }
        }
        if let Some(was) = &old.default
            && !new.default.as_ref().is_some_and(|is| means_the_same(&new.ty, was, is))
        {
            self.compare(&old.key, "default", was, new.default.as_ref().unwrap_or(&Value::Null));
        }
        match (&old.ty, &new.ty) {
            _ if old.layout != new.layout => {
                self.compare(&old.key, "layout", layout(old.layout), layout(new.layout));
            }
            // A flag, or `true` under a key, is also a struct with every default.
            (Type::Marker, Type::Struct { fields, .. }) => self.fields(&old.key, &[], fields),
            (Type::Optional { .. }, Type::Optional { .. }) => self.ty(&old.key, &old.ty, &new.ty),
            (_, Type::Optional { .. }) => {
                self.compare(&old.key, "`null`", "no component", "an empty one");
            }
            (old_type, new_type) => self.ty(&old.key, old_type, new_type),
        }
    }

    fn ty(&mut self, path: &str, old: &Type, new: &Type) {
        use Type::*;

        let item_path = || format!("{path}[]");
        if let Some(rule) = new_rule(old, new) {
            self.add(path, format!("it now {rule}"), WOULD_NOT_LOAD);
        }
        match (old, new) {
            (Optional { item: old }, Optional { item: new }) => self.ty(path, old, new),
            (_, Optional { item }) => self.ty(path, old, item),
            (Integer(old), Integer(new)) => {
                self.range(path, [Some(old.min), Some(old.max)], [Some(new.min), Some(new.max)]);
                self.unit(path, &old.unit, &new.unit);
            }
            (Integer(old), Float(new)) => {
                let (min, max) = (Some(old.min as f64), Some(old.max as f64));
                let unit = old.unit.clone();
                self.float(path, &types::Float { min, max, unit, ..Default::default() }, new);
            }
            (Float(old), Float(new)) => self.float(path, old, new),
            (
                Vector { size, number, blender_axes },
                Vector { size: new_size, number: new_number, blender_axes: new_axes },
            ) => {
                self.compare(path, "size", size, new_size);
                self.compare(path, "axes", axes(*blender_axes), axes(*new_axes));
                self.float(path, number, new_number);
            }
            (Quaternion { blender_axes: old }, Quaternion { blender_axes: new }) => {
                self.compare(path, "axes", axes(*old), axes(*new));
            }
            (Array { item: old, length, .. }, Array { item: new, length: new_length, .. }) => {
                self.compare(path, "length", length, new_length);
                self.ty(&item_path(), old, new);
            }
            (List { item: old, .. }, List { item: new, .. }) => self.ty(&item_path(), old, new),
            (Map { item: old, key }, Map { item: new, key: new_key }) => {
                if let Some(new_key) = new_key {
                    self.ty(&format!("{path}[key]"), key.as_deref().unwrap_or(&Text), new_key);
                }
                self.ty(&item_path(), old, new);
            }
            (Tuple { items: old }, Tuple { items: new }) => {
                self.compare(path, "length", old.len(), new.len());
                for (index, (old, new)) in old.iter().zip(new).enumerate() {
                    self.ty(&format!("{path}[{index}]"), old, new);
                }
            }
            (Struct { fields: old, strict }, Struct { fields: new, strict: is_strict }) => {
                if *is_strict && !strict {
                    let message = "an unknown field in it is now an error".to_owned();
                    self.add(path, message, "leave out `deny_unknown_fields`");
                }
                self.fields(path, old, new);
            }
            (
                Enum { variants: old, tag, content },
                Enum { variants: new, tag: new_tag, content: new_content },
            ) => {
                // An enum with a tag still reads what was written without one.
                if tag.is_some() {
                    let [was, is] = [[tag, content], [new_tag, new_content]].map(tagging);
                    self.compare(path, "tag", was, is);
                }
                self.variants(path, old, new);
            }
            // A recursive type has been compared where it began.
            _ => self.compare(path, "type", kind(old), kind(new)),
        }
    }

    fn fields(&mut self, path: &str, old: &[Field], new: &[Field]) {
        self.check_merges(&format!("{path}."), old, new);
        for old in old {
            let path = format!("{path}.{}", old.name);
            let Some(new) = self.successor("field", old, new, &path) else { continue };
            self.ty(&path, &old.ty, &new.ty);
            match (old.when_absent(), new.when_absent()) {
                (Some(_), None) => {
                    self.add(&path, "it is now required".into(), "give it a default")
                }
                (Some(was), Some(is)) if !means_the_same(&new.ty, was, is) => {
                    let (was, is) = (clip(&was.to_string()), clip(&is.to_string()));
                    let help = "levels leave out what was never touched, so they would all change";
                    self.add(&path, format!("its default changed from {was} to {is}"), help);
                }
                _ => {}
            }
        }
        let is_new = |field: &Field| {
            // A flattened map may be empty.
            let may_be_empty = field.flatten && matches!(field.ty, Type::Map { .. });
            !may_be_empty && field.names().all(|name| spelling::find(old, name).is_none())
        };
        for field in new.iter().filter(|field| is_new(field) && field.when_absent().is_none()) {
            let path = format!("{path}.{}", field.name);
            self.add(&path, "it is new, and required".into(), "give it a default");
        }
    }

    fn variants(&mut self, path: &str, old: &[Variant], new: &[Variant]) {
        for old in old {
            let path = format!("{path}.{}", old.name);
            let Some(new) = self.successor("variant", old, new, &path) else { continue };
            if old.number != new.number {
                let message = format!("it was renumbered from {} to {}", old.number, new.number);
                self.add(&path, message, "add variants at the end, or write out their numbers");
            }
            match (&old.data, &new.data) {
                // A bare name is a struct with every default.
                (None, Some(Type::Struct { fields, .. })) => self.fields(&path, &[], fields),
                (Some(old), Some(new)) => self.ty(&path, old, new),
                (old, new) => {
                    let carried = |data: &Option<Type>| data.as_ref().map_or("nothing", kind);
                    self.compare(&path, "data", carried(old), carried(new));
                }
            }
        }
    }

    fn float(&mut self, path: &str, old: &Float, new: &Float) {
        let rounded = |was: Option<f64>, is: Option<f64>| {
            if was.zip(is).is_some_and(|(was, is)| is_near(was, is)) { is } else { was }
        };
        self.range(
            path,
            [rounded(old.min, new.min), rounded(old.max, new.max)],
            [new.min, new.max],
        );
        self.unit(path, &old.unit, &new.unit);
        if old.double && !new.double {
            self.compare(path, "precision", "64 bits", "32 bits");
        }
    }

    fn range<N: PartialOrd + Display>(
        &mut self,
        path: &str,
        old: [Option<N>; 2],
        new: [Option<N>; 2],
    ) {
        let ends = [("minimum", N::gt as fn(&N, &N) -> bool), ("maximum", N::lt)];
        for ((end, is_tighter), (old, new)) in ends.into_iter().zip(old.into_iter().zip(new)) {
            if let Some(new) = new.filter(|new| old.as_ref().is_none_or(|old| is_tighter(new, old)))
            {
                let old = old.map_or("none".to_owned(), |old| old.to_string());
                let message = format!("its range narrowed: the {end} went from {old} to {new}");
                self.add(path, message, "a level with a value outside it would not load");
            }
        }
    }

    /// Naming a unit for the first time changes no meaning.
    fn unit(&mut self, path: &str, old: &Option<String>, new: &Option<String>) {
        if let (Some(old), Some(new)) = (old, new) {
            self.compare(path, "unit", old, new);
        }
    }
}

/// What `new` demands of a value that `old` did not, apart from its shape and its range.
fn new_rule(old: &Type, new: &Type) -> Option<String> {
    Some(match (old, new) {
        (Type::Integer(old), Type::Integer(new)) if new.nonzero && !old.nonzero && old.min <= 0 => {
            "refuses 0".into()
        }
        (Type::Array { range: false, .. }, Type::Array { range: true, .. }) => {
            "must not start after its end".into()
        }
        (Type::List { unique: false, .. }, Type::List { unique: true, .. }) => {
            "holds each item only once".into()
        }
        (Type::Asset { extensions: old }, Type::Asset { extensions: new }) if !new.is_empty() => {
            match old.iter().find(|extension| !new.contains(extension)) {
                Some(extension) => format!("refuses .{} files", clip(extension)),
                None if old.is_empty() => "takes only some kinds of file".into(),
                None => return None,
            }
        }
        (Type::Node { target: old, .. }, Type::Node { target: new @ Some(key), .. })
            if old != new =>
        {
            format!("needs a target that has `{}`", clip(key))
        }
        (Type::Node { other_level: true, .. }, Type::Node { other_level: false, .. }) => {
            "needs a target in its own level".into()
        }
        _ => return None,
    })
}

fn tagging(keys: [&Option<String>; 2]) -> String {
    let keys: Vec<_> = keys.into_iter().flatten().map(|key| format!("`{}`", clip(key))).collect();
    if keys.is_empty() { "none".into() } else { keys.join(" and ") }
}

/// Whether two values load alike as `ty`, although names in them may have changed.
fn means_the_same(ty: &Type, old: &Value, new: &Value) -> bool {
    let all = |old: &[Value], new: &[Value], types: &mut dyn Iterator<Item = &Type>| {
        old.len() == new.len()
            && old.iter().zip(new).zip(types).all(|((old, new), ty)| means_the_same(ty, old, new))
    };
    match (ty, old, new) {
        (Type::Optional { item }, ..) if !old.is_null() && !new.is_null() => {
            means_the_same(item, old, new)
        }
        (Type::Enum { variants, .. }, ..) => match (chosen(variants, old), chosen(variants, new)) {
            (Some((was, old)), Some((is, new))) if was == is => (variants[is].data.as_ref())
                .zip(old.zip(new))
                .is_none_or(|(ty, (old, new))| means_the_same(ty, old, new)),
            _ => false,
        },
        (Type::Struct { fields, .. }, Value::Object(old), Value::Object(new)) => {
            // A field that was removed is reported as such.
            old.iter().all(|(name, old)| {
                let field = spelling::find(fields, name).map(|at| &fields[at]);
                let new = field.and_then(|field| new.get(&field.name).or(field.when_absent()));
                field.zip(new).is_none_or(|(field, new)| means_the_same(&field.ty, old, new))
            })
        }
        // A hash set writes its default in any order.
        (Type::List { item, unique: true, .. }, Value::Array(old), Value::Array(new)) => {
            let is_kept = |old| new.iter().any(|new| means_the_same(item, old, new));
            old.len() == new.len() && old.iter().all(is_kept)
        }
        (Type::Tuple { items }, Value::Array(old), Value::Array(new)) => {
            all(old, new, &mut items.iter())
        }
        (_, Value::Array(old), Value::Array(new)) => {
            all(old, new, &mut std::iter::repeat(item_of(ty)))
        }
        (_, Value::Object(old), Value::Object(new)) => {
            let is_kept =
                |(key, old)| new.get(key).is_some_and(|new| means_the_same(item_of(ty), old, new));
            old.len() == new.len() && old.iter().all(is_kept)
        }
        _ if old.is_f64() || new.is_f64() => {
            old.as_f64().zip(new.as_f64()).is_some_and(|(old, new)| is_near(old, new))
        }
        _ => old == new,
    }
}

fn item_of(ty: &Type) -> &Type {
    match ty {
        Type::List { item, .. } | Type::Array { item, .. } | Type::Map { item, .. } => item,
        _ => &Type::Opaque,
    }
}

/// The position of the variant that `value` is, and its data.
fn chosen<'v>(variants: &[Variant], value: &'v Value) -> Option<(usize, Option<&'v Value>)> {
    let (name, data) = match value {
        Value::Object(table) => table.iter().next().map(|(name, data)| (&**name, Some(data)))?,
        _ => (value.as_str()?, None),
    };
    Some((spelling::find(variants, name)?, data))
}

fn axes(blender: bool) -> &'static str {
    if blender { "Blender's" } else { "glTF's" }
}

fn layout(layout: Layout) -> &'static str {
    match layout {
        Layout::Value => "a value under its key",
        Layout::Flag => "a flag",
        Layout::Siblings => "siblings",
    }
}

fn kind(ty: &Type) -> &'static str {
    match ty {
        Type::Bool => "a boolean",
        Type::Integer(_) => "a whole number",
        Type::Float(_) => "a number",
        Type::Text => "text",
        Type::Vector { .. } => "a vector",
        Type::Quaternion { .. } => "a rotation",
        Type::Color { .. } => "a colour",
        Type::Node { .. } => "a reference",
        Type::Asset { .. } => "a path",
        Type::Optional { .. } => "an optional value",
        Type::List { .. } => "a list",
        Type::Array { .. } => "an array",
        Type::Tuple { .. } => "a tuple",
        Type::Map { .. } => "a map",
        Type::Struct { .. } => "a struct",
        Type::Enum { .. } => "an enum",
        Type::Marker => "a marker",
        Type::Overrides => "overrides",
        Type::Opaque => "opaque JSON",
        Type::Recursive(_) => "a recursive type",
    }
}
