//! The schemas of the standard library's types and of our own field types.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::num::NonZero;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use super::bounds::{Filed, Numeric, Referring, Spatial, Textual};
use super::nested::{KeyPath, Nest};
use super::property::Property;
use super::slider::Slider;
use super::types::{Float, Integer, Type};
use crate::field::{AssetPath, Color, NodeRef, Overrides};

macro_rules! describe {
    ($($type:ty),+ $(: $marker:ident)* => $schema:expr) => {
        describe!(@each [$($marker)*] $schema, $($type),+);
    };
    (@each $markers:tt $schema:expr, $($type:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl Property for $type {
            fn schema() -> Type {
                $schema
            }
        }
        describe!(@mark $type, $markers);
    )+};
    (@mark $type:ty, [$($marker:ident)*]) => {$(
        #[diagnostic::do_not_recommend]
        impl $marker for $type {}
    )*};
}
pub(super) use describe;

pub(super) fn double() -> Float {
    Float { double: true, ..Float::default() }
}

fn integer(min: i128, max: i128, nonzero: bool) -> Type {
    // An unsigned type needs no more than a range to leave out zero.
    let (min, nonzero) = if min == 0 { (nonzero.into(), false) } else { (min, nonzero) };
    Type::Integer(Integer { min, max, unit: None, nonzero, slider: Slider::default() })
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        describe!($type: Numeric => integer(<$type>::MIN as i128, <$type>::MAX as i128, false));
        describe!(NonZero<$type>: Numeric => integer(<$type>::MIN as i128, <$type>::MAX as i128, true));
    )*};
}

integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
describe!(bool => Type::Bool);
describe!(String, str: Textual => Type::Text);
describe!(() => Type::Marker);
describe!(Color => Type::Color { channels: None });
describe!(NodeRef: Referring => Type::Node { target: None, other_level: false });
describe!(AssetPath: Filed => Type::Asset { extensions: Vec::new() });
describe!(Overrides => Type::Overrides);
describe!(Value => Type::Opaque);
describe!(f32: Numeric => Type::Float(Float::default()));
describe!(f64: Numeric => Type::Float(double()));
describe!(Duration: Numeric =>
    Type::Float(Float { min: Some(0.0), unit: Some("s".into()), duration: true, ..double() }));
describe!(@mark [f32; 3], [Spatial]);

/// An attribute on a container applies to what it holds. After its schema, each has the body of
/// [`Property::build_nested`].
macro_rules! containers {
    (|$it:ident, $nest:ident, $path:ident| $([$($generics:tt)*] $type:ty => $schema:expr, $walk:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Property for $type where T: Property {
            fn schema() -> Type {
                $schema
            }

            #[inline]
            fn build_nested(&mut self, $nest: &mut dyn Nest, $path: KeyPath<'_>) -> bool {
                let $it = self;
                $walk
            }
        }
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Numeric for $type where T: Numeric {}
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Spatial for $type where T: Spatial {}
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Referring for $type where T: Referring {}
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Filed for $type where T: Filed {}
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Textual for $type where T: Textual {}
    )*};
}

/// Returns a function that builds the items of a list in turn, and says whether each stays.
fn items<T: Property>(nest: &mut dyn Nest, path: KeyPath<'_>) -> impl FnMut(&mut T) -> bool {
    let mut count = 0;
    move |item| {
        count += 1;
        item.build_nested(nest, KeyPath::Index(&path, count - 1))
    }
}

/// As [`items`], for a set, whose items cannot be changed in place.
fn rebuild<S, T>(set: &mut S, nest: &mut dyn Nest, path: KeyPath<'_>) -> bool
where
    S: Default + IntoIterator<Item = T> + FromIterator<T>,
    T: Property,
{
    let build = |mut item: T| item.build_nested(nest, path).then_some(item);
    *set = std::mem::take(set).into_iter().filter_map(build).collect();
    true
}

/// A map's key as a message spells it.
fn key_text(key: &dyn erased_serde::Serialize) -> String {
    match serde_json::to_value(key).unwrap_or_default() {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// Builds a map's value. Spelling its key takes an allocation, so that waits until it is needed.
fn entry(
    key: &impl Serialize,
    value: &mut impl Property,
    nest: &mut dyn Nest,
    path: KeyPath<'_>,
) -> bool {
    struct UnderKey<'a>(&'a mut dyn Nest, KeyPath<'a>, &'a dyn erased_serde::Serialize);

    impl Nest for UnderKey<'_> {
        fn found(
            &mut self,
            it: &mut dyn std::any::Any,
            steps: &dyn std::any::Any,
            path: KeyPath<'_>,
        ) -> bool {
            // The path inside the value starts with an empty key, which stands for the entry's.
            let key = format!("{}{path}", key_text(self.2));
            self.0.found(it, steps, KeyPath::Key(&self.1, &key))
        }
    }

    value.build_nested(&mut UnderKey(nest, path, key), KeyPath::Key(&KeyPath::Root, ""))
}

fn set(item: Type) -> Type {
    Type::List { item: item.into(), unique: true, bits: false }
}

fn range(item: Type) -> Type {
    Type::Array { item: item.into(), length: 2, range: true }
}

fn map(key: Type, item: Type) -> Type {
    Type::Map { item: item.into(), key: (key != Type::Text).then(|| key.into()) }
}

containers! { |it, nest, path|
    [T: ?Sized] Box<T> => T::schema(), T::build_nested(it, nest, path);
    // serde has just made the `Arc`, so nothing shares it yet.
    [T: ?Sized] Arc<T> => T::schema(), Arc::get_mut(it).is_none_or(|it| it.build_nested(nest, path));
    [T] Option<T> => Type::optional(T::schema()), { it.take_if(|it| !it.build_nested(nest, path)); true };
    [T] Vec<T> => Type::list(T::schema()), { it.retain_mut(items(nest, path)); true };
    [T] VecDeque<T> => Type::list(T::schema()), { it.retain_mut(items(nest, path)); true };
    [T] [T] => Type::list(T::schema()), it.iter_mut().all(items(nest, path));
    [T, const N: usize] [T; N] => Type::array(T::schema(), N), it[..].build_nested(nest, path);
    [T: Ord] BTreeSet<T> => set(T::schema()), rebuild(it, nest, path);
    [T: Eq + Hash, S: BuildHasher + Default] HashSet<T, S> => set(T::schema()), rebuild(it, nest, path);
    [K: Property + Serialize + Ord, T] BTreeMap<K, T> => map(K::schema(), T::schema()),
        { it.retain(|key, value| entry(key, value, nest, path)); true };
    [K: Property + Serialize, T, S] HashMap<K, T, S> => map(K::schema(), T::schema()),
        { it.retain(|key, value| entry(key, value, nest, path)); true };
    // The ends of a range are plain values.
    [T] Range<T> => range(T::schema()), { _ = (it, nest, path); true };
    [T] RangeInclusive<T> => range(T::schema()), { _ = (it, nest, path); true };
}

macro_rules! tuples {
    ($(($($item:ident $index:tt),+))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($item: Property),+> Property for ($($item,)+) {
            fn schema() -> Type {
                Type::Tuple { items: vec![$($item::schema()),+] }
            }

            fn build_nested(&mut self, nest: &mut dyn Nest, path: KeyPath<'_>) -> bool {
                $(self.$index.build_nested(nest, KeyPath::Index(&path, $index)))&+
            }
        }
    )*};
}

tuples!((A 0, B 1)(A 0, B 1, C 2)(A 0, B 1, C 2, D 3));
