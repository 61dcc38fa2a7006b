//! The reflected types that are one value to an artist, such as a number, a vector or a colour.

use std::any::TypeId;
use std::borrow::Cow;
use std::ops::Range;
use std::time::Duration;

use bevy::prelude::*;
use gltf_components::schema::Type;
use gltf_components::{AssetPath, NodeRef, Property};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

type Read = Box<dyn Fn(&Value) -> Option<Box<dyn PartialReflect>> + Send + Sync>;
type Write = Box<dyn Fn(&dyn PartialReflect) -> Option<Value> + Send + Sync>;

/// How one such type is described, read from a level, and written as a default.
pub(super) struct Leaf {
    pub(super) ty: Type,
    pub(super) read: Read,
    pub(super) write: Write,
}

impl Leaf {
    pub(super) fn of(id: TypeId) -> Option<Self> {
        macro_rules! as_they_are {
            ($($type:ty),*) => {
                None$(.or_else(|| via::<$type, $type>(id, Some, Clone::clone)))*
            };
        }
        let direction = |it: Vec3| Dir3::new(it).ok();
        let range = |[start, end]: [f32; 2]| (start <= end).then_some(start..end);
        let seconds = |it: f64| Duration::try_from_secs_f64(it).ok();

        as_they_are!(bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, String)
            .or_else(|| as_they_are!(NodeRef, AssetPath, gltf_components::Color))
            // JSON has no infinity, which is a common default for a limit.
            .or_else(|| via(id, Some, |it: &f32| it.clamp(f32::MIN, f32::MAX)))
            .or_else(|| via(id, Some, |it: &f64| it.clamp(f64::MIN, f64::MAX)))
            .or_else(|| as_they_are!(Vec2, Vec3, Vec3A, Vec4, Quat))
            .or_else(|| via(id, direction, Dir3::as_vec3))
            .or_else(|| via(id, range, |range: &Range<f32>| [range.start, range.end]))
            .or_else(|| color::<Color>(id))
            .or_else(|| color::<LinearRgba>(id))
            .or_else(|| color::<Srgba>(id))
            .or_else(|| via(id, seconds, Duration::as_secs_f64))
            .or_else(|| via(id, |it: String| Some(Name::new(it)), Name::to_string))
            .or_else(|| via(id, |it: String| Some(Cow::<str>::Owned(it)), Cow::to_string))
    }
}

/// The leaf for `T`, which is authored as a `P`, if `id` is that of `T`.
fn via<T: PartialReflect, P: Property + Serialize + DeserializeOwned + 'static>(
    id: TypeId,
    read: fn(P) -> Option<T>,
    write: fn(&T) -> P,
) -> Option<Leaf> {
    (id == TypeId::of::<T>()).then(|| Leaf {
        ty: P::schema(),
        read: Box::new(move |json| Some(Box::new(read(P::deserialize(json).ok()?)?))),
        // By way of text, an `f32` of 0.1 does not become 0.10000000149011612.
        write: Box::new(move |value| {
            serde_json::to_string(&write(value.try_downcast_ref()?)).ok()?.parse().ok()
        }),
    })
}

fn color<T: PartialReflect + Copy + From<LinearRgba> + Into<LinearRgba>>(
    id: TypeId,
) -> Option<Leaf> {
    let read = |it: gltf_components::Color| Some(LinearRgba::from_f32_array(it.into()).into());
    via::<T, _>(id, read, |&it| it.into().to_f32_array().into())
}
