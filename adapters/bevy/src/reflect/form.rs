//! How a reflected type is authored: its schema, and the way between its values and JSON.

use std::any::TypeId;
use std::ops::RangeInclusive;

use bevy::asset::{ReflectHandle, UntypedHandle};
use bevy::prelude::*;
use bevy::reflect::array::DynamicArray;
use bevy::reflect::enums::{DynamicEnum, DynamicVariant, EnumInfo, VariantInfo};
use bevy::reflect::list::DynamicList;
use bevy::reflect::map::{DynamicMap, Map};
use bevy::reflect::set::{DynamicSet, Set};
use bevy::reflect::structs::DynamicStruct;
use bevy::reflect::tuple::DynamicTuple;
use bevy::reflect::tuple_struct::DynamicTupleStruct;
use bevy::reflect::{NamedField, ReflectRef, TypeInfo, TypeRegistry, UnnamedField};

use gltf_components::schema::{Field, Type, Variant};
use gltf_components::{AssetPath, NodeRef, Property};
use serde::Deserialize;
use serde_json::{Value, json};

use super::component::field;
use super::leaves::Leaf;
use crate::source::file_path;

/// The doc comment of a type, a field or a variant, if Bevy has kept it.
macro_rules! docs {
    ($info:expr) => {{
        #[cfg(feature = "tooltips")]
        let docs = $info.docs().unwrap_or_default();
        #[cfg(not(feature = "tooltips"))]
        let (docs, _) = ("", &$info);
        Vec::from_iter(docs.lines().map(str::trim).take_while(|line| !line.is_empty())).join(" ")
    }};
}
pub(super) use docs;

/// What a value needs from the world that it is made for.
pub(super) trait Surroundings {
    fn entity(&self, reference: &NodeRef) -> Option<Entity>;
    fn handle(&self, asset: TypeId, path: &str) -> UntypedHandle;
}

/// Gives the reference to the object that an entity came from.
type Refer<'a> = &'a dyn Fn(Entity) -> Option<NodeRef>;

/// Type data for an [offered](crate::LevelPlugin::offer) type that has no `Default`. Its fields
/// start in Blender as they are in this value.
#[derive(Clone)]
pub struct StartingValue(pub fn() -> Box<dyn Reflect>);

/// The authored form of a reflected type.
pub(super) enum AuthoredForm {
    Leaf(Leaf),
    /// It is authored as a reference to an object.
    Entity,
    /// It is authored as a path.
    Handle(ReflectHandle),
    /// A field that cannot be authored is missing here, and keeps its default.
    Struct(Vec<(Field, AuthoredForm)>),
    /// With one item, it is authored as that item.
    Tuple {
        items: Vec<AuthoredForm>,
        is_struct: bool,
    },
    /// A variant that cannot be authored is missing here.
    Enum(Vec<(Variant, Option<AuthoredForm>)>),
    Optional(Box<AuthoredForm>),
    List(Box<AuthoredForm>),
    Array(Box<AuthoredForm>, usize),
    Set(Box<AuthoredForm>),
    Map(Box<AuthoredForm>),
}

/// Works out forms. An error is the path of a type that cannot be authored.
pub(super) struct Describer<'a> {
    registry: &'a TypeRegistry,
    /// The types that are being described, outermost first.
    open: Vec<TypeId>,
}

type Sample<'a> = Option<&'a dyn PartialReflect>;
type Described = Result<AuthoredForm, &'static str>;

impl<'a> Describer<'a> {
    pub(super) fn new(registry: &'a TypeRegistry) -> Self {
        Self { registry, open: Vec::new() }
    }

    /// The defaults of the fields come from `sample`, or else from the type's own default.
    pub(super) fn describe(&mut self, info: Option<&TypeInfo>, sample: Sample<'_>) -> Described {
        let info = info.ok_or("a dynamic type")?;
        let id = info.type_id();
        if let Some(leaf) = Leaf::of(id) {
            return Ok(AuthoredForm::Leaf(leaf));
        } else if id == TypeId::of::<Entity>() {
            return Ok(AuthoredForm::Entity);
        } else if let Some(handle) = self.registry.get_type_data::<ReflectHandle>(id) {
            return Ok(AuthoredForm::Handle(handle.clone()));
        } else if self.open.contains(&id) {
            return Err(info.type_path());
        }
        let default =
            self.registry.get_type_data::<ReflectDefault>(id).map(ReflectDefault::default);
        let start = self.registry.get_type_data::<StartingValue>(id).map(|start| (start.0)());
        let own = default.as_deref().or(start.as_deref());
        let sample = sample.or(own.map(PartialReflect::as_partial_reflect));
        self.open.push(id);
        let mut item = |info| self.describe(info, None).map(Box::new);
        let form = match info {
            TypeInfo::Struct(it) => self.structure(it.iter(), sample, default.is_some()),
            TypeInfo::TupleStruct(it) => self.tuple(it.iter(), sample, true),
            TypeInfo::Tuple(it) => self.tuple(it.iter(), sample, false),
            TypeInfo::Enum(it) if info.type_path().starts_with("core::option::Option<") => {
                let some = it.variant("Some").and_then(|some| some.as_tuple_variant().ok());
                item(some.and_then(|some| some.field_at(0)?.type_info()))
                    .map(AuthoredForm::Optional)
            }
            TypeInfo::Enum(it) => self.enumeration(it),
            TypeInfo::List(it) => item(it.item_info()).map(AuthoredForm::List),
            TypeInfo::Array(it) => {
                item(it.item_info()).map(|item| AuthoredForm::Array(item, it.capacity()))
            }
            TypeInfo::Set(it) => {
                let info = self.registry.get_type_info(it.value_ty().id());
                self.describe(info, None).map(|item| AuthoredForm::Set(item.into()))
            }
            TypeInfo::Map(it) if it.key_ty().is::<String>() => {
                item(it.value_info()).map(AuthoredForm::Map)
            }
            TypeInfo::Map(_) | TypeInfo::Opaque(_) => Err(info.type_path()),
        };
        self.open.pop();
        form
    }

    fn structure<'f>(
        &mut self,
        infos: impl Iterator<Item = &'f NamedField>,
        sample: Sample<'_>,
        has_default: bool,
    ) -> Described {
        let (mut fields, mut left_out) = (Vec::new(), None);
        for (at, info) in infos.enumerate() {
            let sample = sample.and_then(|sample| field(sample, at));
            let mut form = match self.describe(info.type_info(), sample) {
                Ok(form) => form,
                Err(why) => {
                    left_out = Some(why);
                    continue;
                }
            };
            if let AuthoredForm::Leaf(Leaf { ty: Type::Float(float), .. }) = &mut form
                && let Some(range) = info.get_attribute::<RangeInclusive<f32>>()
            {
                [float.min, float.max] = [range.start(), range.end()].map(|&it| Some(it.into()));
            }
            let mut field = Field::new(info.name(), form.schema());
            field.description = docs!(info);
            field.default =
                sample.and_then(|it| form.write(it, &|_| None)).filter(|it| !it.is_null());
            fields.push((field, form));
        }
        match left_out {
            Some(why) if fields.is_empty() || !has_default => Err(why),
            _ => Ok(AuthoredForm::Struct(fields)),
        }
    }

    fn tuple<'f>(
        &mut self,
        infos: impl Iterator<Item = &'f UnnamedField>,
        sample: Sample<'_>,
        is_struct: bool,
    ) -> Described {
        let item = |info: &UnnamedField| {
            self.describe(info.type_info(), sample.and_then(|it| field(it, info.index())))
        };
        Ok(AuthoredForm::Tuple { items: infos.map(item).collect::<Result<_, _>>()?, is_struct })
    }

    fn enumeration(&mut self, info: &EnumInfo) -> Described {
        let mut variants = Vec::new();
        for (number, info) in (0..).zip(info.iter()) {
            let data = match info {
                VariantInfo::Unit(_) => Ok(None),
                VariantInfo::Tuple(it) => self.tuple(it.iter(), None, false).map(Some),
                VariantInfo::Struct(it) => self.structure(it.iter(), None, false).map(Some),
            };
            let Ok(data) = data else { continue };
            let mut variant =
                Variant::new(info.name(), number, data.as_ref().map(AuthoredForm::schema));
            variant.description = docs!(info);
            variants.push((variant, data));
        }
        if variants.is_empty() { Err(info.type_path()) } else { Ok(AuthoredForm::Enum(variants)) }
    }
}

impl AuthoredForm {
    pub(super) fn schema(&self) -> Type {
        match self {
            Self::Leaf(leaf) => leaf.ty.clone(),
            Self::Entity => <NodeRef as Property>::schema(),
            Self::Handle(_) => <AssetPath as Property>::schema(),
            Self::Struct(fields) if fields.is_empty() => Type::Marker,
            Self::Struct(fields) => Type::structure(fields.iter().map(|(it, _)| it.clone())),
            Self::Tuple { items, .. } => match items.as_slice() {
                [] => Type::Marker,
                [only] => only.schema(),
                _ => Type::tuple(items.iter().map(Self::schema)),
            },
            Self::Enum(variants) => Type::enumeration(variants.iter().map(|(it, _)| it.clone())),
            Self::Optional(item) => Type::optional(item.schema()),
            Self::List(item) | Self::Set(item) => Type::list(item.schema()),
            Self::Array(item, length) => Type::array(item.schema(), *length),
            Self::Map(item) => Type::map(item.schema()),
        }
    }

    /// Spells a value as an artist would. Only some entities and handles have a spelling.
    fn write(&self, value: &dyn PartialReflect, refer: Refer<'_>) -> Option<Value> {
        let all = |item: &Self, values: &mut dyn Iterator<Item = &dyn PartialReflect>| {
            values.map(|value| item.write(value, refer)).collect()
        };
        match (self, value.reflect_ref()) {
            (Self::Leaf(leaf), _) => (leaf.write)(value),
            (Self::Entity, _) => serde_json::to_value(refer(*value.try_downcast_ref()?)?).ok(),
            (Self::Handle(handle), _) => {
                let handle = handle.downcast_handle_untyped(value.try_as_reflect()?.as_any())?;
                Some(file_path(handle.path().filter(|path| path.label().is_none())?).into())
            }
            (Self::Struct(fields), kind) => {
                let named = |name| match kind {
                    ReflectRef::Struct(value) => value.field(name),
                    ReflectRef::Enum(value) => value.field(name),
                    _ => None,
                };
                fields
                    .iter()
                    .map(|(it, form)| Some((&it.name, form.write(named(&it.name)?, refer)?)))
                    .collect()
            }
            (Self::Tuple { items, .. }, _) => match items.as_slice() {
                [only] => only.write(field(value, 0)?, refer),
                _ => items
                    .iter()
                    .enumerate()
                    .map(|(at, it)| it.write(field(value, at)?, refer))
                    .collect(),
            },
            (Self::Enum(variants), ReflectRef::Enum(chosen)) => {
                let name = chosen.variant_name();
                match &variants.iter().find(|(it, _)| it.name == name)?.1 {
                    Some(data) => Some(json!({name: data.write(value, refer)?})),
                    None => Some(name.into()),
                }
            }
            (Self::Optional(item), _) => {
                field(value, 0).map_or(Some(Value::Null), |it| item.write(it, refer))
            }
            (Self::List(item), ReflectRef::List(list)) => all(item, &mut list.iter()),
            (Self::Array(item, _), ReflectRef::Array(array)) => all(item, &mut array.iter()),
            (Self::Set(item), ReflectRef::Set(set)) => {
                // A hash set has no order of its own.
                let mut items: Value = all(item, &mut set.iter())?;
                items.as_array_mut()?.sort_by_cached_key(Value::to_string);
                Some(items)
            }
            (Self::Map(item), ReflectRef::Map(map)) => map
                .iter()
                .map(|(key, it)| Some((key.try_downcast_ref::<String>()?, item.write(it, refer)?)))
                .collect(),
            _ => None,
        }
    }

    /// Returns `json` with each field in which `new` differs from `old` taken from `new`. So what
    /// the type rounds, or the entity had before the level's value came, is no change.
    pub(super) fn write_changes(
        &self,
        [old, new]: [&dyn PartialReflect; 2],
        json: &Value,
        refer: Refer<'_>,
    ) -> Option<Value> {
        if let (Self::Struct(fields), ReflectRef::Struct(old), ReflectRef::Struct(new)) =
            (self, old.reflect_ref(), new.reflect_ref())
        {
            let write = |(Field { name, .. }, form): &(Field, Self)| {
                let values = [old.field(name)?, new.field(name)?];
                Some((name.clone(), form.write_changes(values, &json[name], refer)?))
            };
            return fields.iter().map(write).collect();
        }
        let written = self.write(new, refer);
        if written == self.write(old, refer) { Some(json.clone()) } else { written }
    }

    /// Makes a dynamic value from JSON that the loader has checked against the schema.
    pub(super) fn read(
        &self,
        json: &Value,
        around: &dyn Surroundings,
    ) -> Option<Box<dyn PartialReflect>> {
        let all = |item: &Self| {
            json.as_array()?.iter().map(|it| item.read(it, around)).collect::<Option<Vec<_>>>()
        };
        Some(match self {
            Self::Leaf(leaf) => (leaf.read)(json)?,
            Self::Entity => Box::new(around.entity(&NodeRef::deserialize(json).ok()?)?),
            Self::Handle(handle) => {
                let untyped = around.handle(handle.asset_type_id(), json.as_str()?);
                handle.typed(untyped).into_partial_reflect()
            }
            Self::Struct(fields) => Box::new(read_struct(fields, json, around)?),
            Self::Tuple { items, is_struct: false } => Box::new(read_tuple(items, json, around)?),
            Self::Tuple { items, is_struct: true } => {
                Box::new(DynamicTupleStruct::from(read_tuple(items, json, around)?))
            }
            Self::Enum(variants) => {
                let with_data = json.as_object().and_then(|table| table.iter().next());
                let without = || Some((json.as_str()?, &Value::Null));
                let (name, json) =
                    with_data.map(|(name, it)| (name.as_str(), it)).or_else(without)?;
                let data = match &variants.iter().find(|(it, _)| it.name == name)?.1 {
                    Some(Self::Struct(fields)) => read_struct(fields, json, around)?.into(),
                    Some(Self::Tuple { items, .. }) => read_tuple(items, json, around)?.into(),
                    _ => DynamicVariant::Unit,
                };
                Box::new(DynamicEnum::new(name, data))
            }
            Self::Optional(_) if json.is_null() => Box::new(DynamicEnum::new("None", ())),
            Self::Optional(item) => Box::new(DynamicEnum::new(
                "Some",
                DynamicTuple::from_iter([item.read(json, around)?]),
            )),
            Self::List(item) => Box::new(DynamicList::from_iter(all(item)?)),
            Self::Array(item, _) => Box::new(DynamicArray::new(all(item)?.into())),
            Self::Set(item) => {
                let mut set = DynamicSet::default();
                for value in all(item)? {
                    // A set panics on a value that it cannot hash.
                    value.reflect_hash()?;
                    set.insert_boxed(value);
                }
                Box::new(set)
            }
            Self::Map(item) => {
                let mut map = DynamicMap::default();
                for (key, json) in json.as_object()? {
                    map.insert_boxed(Box::new(key.clone()), item.read(json, around)?);
                }
                Box::new(map)
            }
        })
    }
}

fn read_struct(
    fields: &[(Field, AuthoredForm)],
    json: &Value,
    around: &dyn Surroundings,
) -> Option<DynamicStruct> {
    let mut value = DynamicStruct::default();
    for (field, form) in fields {
        value.insert_boxed(field.name.clone(), form.read(&json[&field.name], around)?);
    }
    Some(value)
}

fn read_tuple(
    items: &[AuthoredForm],
    json: &Value,
    around: &dyn Surroundings,
) -> Option<DynamicTuple> {
    let json = |at| if items.len() == 1 { json } else { &json[at] };
    items.iter().enumerate().map(|(at, item)| item.read(json(at), around)).collect()
}
