//! What the macro implements for a component, and the registry entry that is made from it.

use std::marker::PhantomData;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::check::{Check, CheckStep};
use super::context::Context;
use super::skipped::SkippedFields;
use crate::diagnostic::Problem;
use crate::level::{ComponentType, Values};
use crate::schema::ExtrasComponent;
use crate::value::Tape;

/// A build step, for a component that needs more than its fields.
///
/// `#[extras_component(key = "...", build = P)]` reads a `P` and hands it to `Build<P>`. With a bare
/// `build`, the properties are the component's own fields. A build sees no other component, so the
/// order of builds cannot matter.
///
/// ```
/// use gltf_components::{Build, Context, Problem, Property, extras_component};
/// use serde::{Deserialize, Serialize};
///
/// #[derive(Property, Serialize, Deserialize)]
/// struct Water {
///     #[extras(default = 1000.0, min = 0.0, unit = "kg/m³")]
///     density: f32,
/// }
///
/// #[extras_component(key = "pool", build = Water)]
/// #[derive(Clone, Serialize)]
/// struct Pool {
///     mass: f32,
/// }
///
/// impl Build<Water> for Pool {
///     fn build(water: Water, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
///         let bounds = cx.mesh_bounds()?.ok_or(Problem::error("dry-pool", "a pool needs a mesh"))?;
///         Ok(Some(Pool { mass: water.density * (bounds.max - bounds.min).element_product() }))
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` asks for a build step, but has none",
    note = "write `impl gltf_components::Build<{Properties}> for {Self}`"
)]
pub trait Build<Properties = Self>: Sized {
    /// Makes the component, or `None` if these properties mean that there is none.
    fn build(properties: Properties, cx: &mut Context<'_>) -> Result<Option<Self>, Problem>;
}

/// A component that a [`Registry`](crate::Registry) can build. Only the macro implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "put `#[extras_component(key = \"...\")]` on it"
)]
pub trait Register: ExtrasComponent + Hooked {}

#[diagnostic::do_not_recommend]
impl<T: ExtrasComponent + Hooked> Register for T {}

/// Gives the steps of a component. It has no bounds, so that a missing
/// derive is reported once, for [`ExtrasComponent`].
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "put `#[extras_component(key = \"...\")]` on it"
)]
pub trait Hooked: Sized {
    /// Its key, for the rules of other components. Its schema would describe it all.
    const KEY: &'static str;

    fn hooks() -> Hooks<Self>;
}

/// `DeserializeOwned`, with a message that says what to write.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read from a level",
    label = "it does not implement `Deserialize`",
    note = "add `#[derive(serde::Deserialize)]` to it"
)]
pub trait Readable: DeserializeOwned + 'static {}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned + 'static> Readable for T {}

/// The steps of the component `T`. The type of its properties is hidden, so it can stay private.
pub struct Hooks<T>(Steps, PhantomData<T>);

#[doc(hidden)]
impl<T: 'static> Hooks<T> {
    /// The steps of a component that is its own properties.
    pub fn of_itself<P: ExtrasComponent + Readable>(
        build: fn(P, &mut Context<'_>) -> Result<Option<T>, Problem>,
        check: Option<Check<T>>,
    ) -> Self {
        Self::new(build, check)
    }

    pub fn new<P: Serialize + Readable>(
        build: fn(P, &mut Context<'_>) -> Result<Option<T>, Problem>,
        check: Option<Check<T>>,
    ) -> Self {
        let steps = Steps {
            read: |tape| Ok(Box::new(tape.deserialize::<P>()?)),
            build: Box::new(move |tape, cx, values| {
                let Some(built) = build(tape.deserialize()?, cx)? else { return Ok(false) };
                values.typed_mut().push(built);
                Ok(true)
            }),
            check: check.map(|check| check.0),
            skipped: None,
        };
        Self(steps, PhantomData)
    }

    pub fn with_skipped(self, skipped: SkippedFields) -> Self {
        Self(Steps { skipped: Some(skipped), ..self.0 }, PhantomData)
    }
}

/// The build step of a component that has none.
pub fn as_read<T>(component: T, _: &mut Context<'_>) -> Result<Option<T>, Problem> {
    Ok(Some(component))
}

/// `Builds::<T>::ITSELF` says whether `T: Build`, since an inherent constant hides a trait's.
pub struct Builds<T>(PhantomData<T>);

#[doc(hidden)]
impl<T: Build> Builds<T> {
    pub const ITSELF: bool = true;
}

#[doc(hidden)]
pub trait BuildsNot {
    const ITSELF: bool = false;
}

impl<T> BuildsNot for Builds<T> {}

/// What inventory gathers.
pub struct Linked(pub(super) fn() -> Entry);

#[doc(hidden)]
impl Linked {
    pub const fn new<T: Register>() -> Self {
        Self(Entry::of::<T>)
    }
}

inventory::collect!(Linked);

/// Gives inventory an entry. `$name` tells it from others that one macro call makes.
///
/// The wasm linker takes a module of a library only if something uses it, and nothing uses an
/// entry. It does take each module that exports a symbol. An export is unsafe only if its name is
/// taken, and this one holds the place in the source.
#[doc(hidden)]
#[macro_export]
macro_rules! __link {
    ($name:ident, $entry:expr) => {
        $crate::__private::submit!($entry);

        #[cfg(target_family = "wasm")]
        const _: () = {
            #[unsafe(export_name = concat!(
                "gltf_components:", module_path!(), "::", stringify!($name), ":", line!(), ":", column!()
            ))]
            static KEEPS_THIS_MODULE: u8 = 0;
        };
    };
}

/// One component of a registry. It has no type parameter, and says nothing of the macro, so the
/// loader treats alike whatever can supply a type and these steps.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) ty: Arc<ComponentType>,
    pub(crate) steps: Arc<Steps>,
    /// Such a component waits until every node that it could mean is there.
    pub(crate) holds_references: bool,
    /// Such a component may hold a reference, which only reading it shows.
    pub(crate) holds_opaque: bool,
}

/// The code of one component.
pub(crate) struct Steps {
    /// Reads the properties and does not build, for the conformance kit and to find links.
    pub(crate) read: fn(&Tape<'_>) -> Result<Box<dyn erased_serde::Serialize>, Problem>,
    /// Adds the component to the values, and returns whether there is one.
    pub(crate) build: Box<BuildStep>,
    pub(crate) check: Option<Box<CheckStep>>,
    pub(crate) skipped: Option<SkippedFields>,
}

type BuildStep =
    dyn Fn(&Tape<'_>, &mut Context<'_>, &mut dyn Values) -> Result<bool, Problem> + Send + Sync;

impl Entry {
    pub(crate) fn new(ty: ComponentType, steps: Steps) -> Self {
        let holds_references = ty.schema.ty.holds_references();
        let holds_opaque = ty.schema.ty.holds_opaque();
        Self { ty: Arc::new(ty), steps: Arc::new(steps), holds_references, holds_opaque }
    }

    pub(super) fn of<T: Register>() -> Self {
        Self::new(ComponentType::new::<T>(T::schema()), T::hooks().0)
    }
}
