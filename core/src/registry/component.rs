//! What the macro implements for a component, and the monomorphised functions made from it.

use std::any::TypeId;
use std::hash::Hasher;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Context, Echo};
use crate::diagnostic::{Log, Problem, code};
use crate::level::{Column, Level, Node};
use crate::properties::Tape;
use crate::schema::{ComponentSchema, ExtrasComponent};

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

/// It has no bounds, so that a missing derive is reported once, for [`ExtrasComponent`].
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "put `#[extras_component(key = \"...\")]` on it"
)]
pub trait Hooked: Sized {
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

/// The steps of one component. The type of its properties is hidden inside, so it can stay private.
pub struct Hooks<T> {
    build: Box<FromTape<T>>,
    check: Option<Check<T>>,
    echo: fn() -> Hooks<Echo>,
}

type FromTape<T> = dyn Fn(&Tape<'_>, &mut Context<'_>) -> Result<Option<T>, Problem> + Send + Sync;
/// What `check = function` takes.
pub type Check<T> = fn(&T, Node<'_>, &mut Vec<Problem>);

#[doc(hidden)]
impl<T: 'static> Hooks<T> {
    /// For a component that is its own properties.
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
        let invalid =
            |error: serde_json::Error| Problem::error(code::INVALID_VALUE, error.to_string());
        Self {
            build: Box::new(move |tape, cx| build(tape.read().map_err(invalid)?, cx)),
            check,
            echo: Echo::hooks::<P>,
        }
    }
}

/// The build step of a component that has none.
pub fn as_read<T>(component: T, _: &mut Context<'_>) -> Result<Option<T>, Problem> {
    Ok(Some(component))
}

/// `Builds::<T>::ITSELF` says whether `T: Build`, since an inherent constant hides a trait's.
pub struct Builds<T>(std::marker::PhantomData<T>);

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
        Self(Entry::new::<T>)
    }
}

inventory::collect!(Linked);

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) schema: Arc<ComponentSchema>,
    pub(crate) type_id: TypeId,
    /// Such a component waits until every node that it could mean is there.
    pub(crate) holds_references: bool,
    pub(crate) steps: Arc<dyn Steps>,
}

impl Entry {
    pub(super) fn new<T: Register>() -> Self {
        let schema = T::schema();
        Self {
            holds_references: schema.ty.holds_references(),
            schema: Arc::new(schema),
            type_id: TypeId::of::<T>(),
            steps: Arc::new(T::hooks()),
        }
    }
}

/// [`Hooks`] without their type.
pub(crate) trait Steps: Send + Sync {
    fn new_column(&self, schema: Arc<ComponentSchema>) -> Column;

    /// Adds the component of `owner` to `column`, if there is one and nothing is wrong with it.
    fn build(
        &self,
        tape: &Tape<'_>,
        cx: Context<'_>,
        column: &mut Column,
        owner: u32,
    ) -> Result<(), Problem>;

    fn check(&self, schema: &ComponentSchema, level: &Level, log: &mut Log);

    /// The steps that read the same properties, for the conformance kit.
    fn echo(&self) -> Hooks<Echo>;
}

impl<T: ExtrasComponent> Steps for Hooks<T> {
    fn new_column(&self, schema: Arc<ComponentSchema>) -> Column {
        Column::new::<T>(schema)
    }

    fn build(
        &self,
        tape: &Tape<'_>,
        mut cx: Context<'_>,
        column: &mut Column,
        owner: u32,
    ) -> Result<(), Problem> {
        if let Some(component) = (self.build)(tape, &mut cx)?
            && !cx.output.problems.iter().any(Problem::is_error)
        {
            column.push(owner, component, cx.inputs.finish());
        }
        Ok(())
    }

    fn check(&self, schema: &ComponentSchema, level: &Level, log: &mut Log) {
        let Some(check) = self.check else { return };
        let mut problems = Vec::new();
        for (node, component) in level.query::<T>() {
            check(component, node, &mut problems);
            for mut problem in problems.drain(..) {
                let key = schema.blamed(problem.0.key.take());
                node.log(problem.key(key), log);
            }
        }
    }

    fn echo(&self) -> Hooks<Echo> {
        (self.echo)()
    }
}
