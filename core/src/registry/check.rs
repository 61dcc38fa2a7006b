//! The function of `check = function`, in either of its forms.

use std::any::Any;
use std::marker::PhantomData;

use crate::diagnostic::{Problem, code};
use crate::level::{Node, Owner};

pub(crate) type CheckStep = dyn Fn(&dyn Any, Owner<'_>, &mut Vec<Problem>) + Send + Sync;

/// The check of the component `T`.
pub struct Check<T>(pub(super) Box<CheckStep>, PhantomData<T>);

/// What `check = function` takes. `Form` keeps the two implementations apart.
#[diagnostic::on_unimplemented(
    message = "this function cannot be the check of `{T}`",
    note = "write `fn(&{T}, Node<'_>, &mut Vec<Problem>)`, or take an `Owner<'_>` in place of the `Node`"
)]
pub trait IntoCheck<T, Form> {
    #[doc(hidden)]
    fn into_check(self) -> Check<T>;
}

#[diagnostic::do_not_recommend]
impl<T: 'static, F> IntoCheck<T, Owner<'static>> for F
where
    F: Fn(&T, Owner<'_>, &mut Vec<Problem>) + Send + Sync + 'static,
{
    fn into_check(self) -> Check<T> {
        let step = move |component: &dyn Any, owner: Owner<'_>, problems: &mut Vec<Problem>| {
            self(component.downcast_ref().expect("it was built as a `T`"), owner, problems);
        };
        Check(Box::new(step), PhantomData)
    }
}

#[diagnostic::do_not_recommend]
impl<T: 'static, F> IntoCheck<T, Node<'static>> for F
where
    F: Fn(&T, Node<'_>, &mut Vec<Problem>) + Send + Sync + 'static,
{
    fn into_check(self) -> Check<T> {
        let step = move |component: &T, owner: Owner<'_>, problems: &mut Vec<Problem>| match owner {
            Owner::Node(node) => self(component, node, problems),
            _ => problems.push(unchecked()),
        };
        IntoCheck::<T, Owner<'static>>::into_check(step)
    }
}

fn unchecked() -> Problem {
    Problem::warning(code::UNCHECKED, "it was not checked, because its check is for objects")
        .help("put it on an object, or let the check take an `Owner` in place of a `Node`")
}
