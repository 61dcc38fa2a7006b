//! Running the build step and the check of a component that is a field of another.
//!
//! serde has read the whole outer value by now, so the inner components are found by walking that.
//! `#[derive(Property)]` writes the walk, as `Property::build_nested`. At each component it calls
//! [`Nest::found`] with that type's steps, and [`Nested`] runs them in the outer build's context.
//! The walk belongs to `schema`, which knows no `Context`, so the steps travel as `dyn Any`.

use std::any::{Any, TypeId};

use super::check::Check;
use super::context::Context;
use crate::diagnostic::{Problem, Severity};
use crate::level::Owner;
use crate::schema::nested::{KeyPath, Nest};
use crate::schema::spelling;

/// What a nested component hands to [`Nest::found`]. The function says whether the component stays.
pub struct NestedSteps(pub fn(&mut dyn Any, &mut Context<'_>) -> bool);

/// The body of a [`NestedSteps`] for the component `T`.
pub fn run_nested<T: Clone + 'static>(
    component: &mut dyn Any,
    cx: &mut Context<'_>,
    build: fn(T, &mut Context<'_>) -> Result<Option<T>, Problem>,
    check: Option<Check<T>>,
) -> bool {
    let component: &mut T = component.downcast_mut().expect("the steps are its own");
    match build(component.clone(), cx) {
        Ok(Some(built)) => *component = built,
        Ok(None) => return false,
        // It stays, so that the problems of the items after it have the right numbers.
        Err(problem) => {
            cx.report(problem.with_severity(Severity::Error));
            return true;
        }
    }
    if let Some(check) = check {
        let copy = component.clone();
        let late =
            Box::new(move |owner: Owner<'_>, problems: &mut _| check.0(&copy, owner, problems));
        cx.effects.checks.push((String::new(), late));
    }
    true
}

/// Builds the components that `walk` finds in `properties`.
/// Returns whether there is still something to build.
#[inline]
pub fn build_nested<P>(
    properties: &mut P,
    walk: fn(&mut P, &mut dyn Nest, KeyPath<'_>) -> bool,
    outer: TypeId,
    cx: &mut Context<'_>,
) -> bool {
    walk(properties, &mut Nested { outer, cx }, KeyPath::Root) && !cx.effects.has_failed()
}

struct Nested<'n, 'a> {
    /// The type of the component that is being built, whose own steps the registry runs.
    outer: TypeId,
    cx: &'n mut Context<'a>,
}

impl Nest for Nested<'_, '_> {
    fn found(&mut self, component: &mut dyn Any, steps: &dyn Any, path: KeyPath<'_>) -> bool {
        if matches!(path, KeyPath::Root) && (*component).type_id() == self.outer {
            return true;
        }
        let NestedSteps(run) = steps.downcast_ref().expect("the macro gave them");
        let (problems, checks) = (self.cx.effects.problems.len(), self.cx.effects.checks.len());
        let stays = run(component, self.cx);
        for problem in &mut self.cx.effects.problems[problems..] {
            let inner = problem.details.key.take().unwrap_or_default();
            problem.details.key =
                Some(spelling::join(&path.to_string(), &inner)).filter(|key| !key.is_empty());
        }
        self.cx.effects.checks[checks..].iter_mut().for_each(|(key, _)| *key = path.to_string());
        stays
    }
}
