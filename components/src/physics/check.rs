//! The warnings that depend on where a node stands in the finished level.

use gltf_components::{Node, Owner, Problem};

use super::bodies::has_shapes;
use super::fit::{Fit, Primitive};
use super::hull::{MIN_THICKNESS, is_flat};
use super::{BodyType, Physics, body_of, scale};

impl Physics {
    pub(super) fn check(&self, owner: Owner<'_>, problems: &mut Vec<Problem>) {
        // On the scene of a prefab it is for the holder, and is checked there.
        let Some(node) = owner.node() else { return };
        match &self.fit {
            Some(Fit::Primitive { kind, .. }) => problems.extend(distortion(*kind, node)),
            Some(Fit::Vertices { convex, mesh, .. }) => {
                let made_convex = if *convex { None } else { dynamic_mesh(node) };
                let is_hull = *convex || made_convex.is_some();
                problems.extend(made_convex);
                let transform = node.world_transform();
                if is_hull && is_flat(mesh.positions(), |point| transform.transform_vector3(point))
                {
                    problems.push(flat_hull());
                }
            }
            None => problems.extend(nothing_to_collide(self, node)),
        }
    }
}

fn distortion(kind: Primitive, node: Node<'_>) -> Option<Problem> {
    let transform = node.world_transform();
    if !kind.is_distorted_by(transform) {
        return None;
    }
    let (how, help) = if scale::is_sheared(transform) {
        ("sheared", "apply the uneven scale of the parent that it is turned under")
    } else {
        ("stretched", "scale it evenly, apply the scale, or choose CONVEX")
    };
    let name = kind.name();
    let message = format!(
        "scale has {how} this {name}, so a convex hull of the {how} {name} was used instead"
    );
    Some(Problem::warning("physics-distorted-shape", message).key("shape_type").help(help))
}

fn dynamic_mesh(node: Node<'_>) -> Option<Problem> {
    let (body, _) = body_of(node).filter(|(_, body)| body.body_type == BodyType::Dynamic)?;
    let message = format!(
        "a triangle mesh has no volume and cannot be part of the dynamic body `{body}`, so its \
         convex hull was used instead"
    );
    let help = "choose CONVEX, and build a hollow shape from several static children";
    Some(Problem::warning("physics-dynamic-mesh", message).key("shape_type").help(help))
}

fn flat_hull() -> Problem {
    let message = format!("the hull is flat, so it was thickened to {} mm", MIN_THICKNESS * 1e3);
    let help = "give the mesh some depth, or choose BOX";
    Problem::warning("physics-flat-hull", message).key("shape_type").help(help)
}

fn nothing_to_collide(physics: &Physics, node: Node<'_>) -> Option<Problem> {
    if physics.body_type == BodyType::Static || has_shapes(node) {
        return None;
    }
    let message = "neither this body nor a static child has a shape, so it collides with nothing";
    Some(Problem::warning("physics-no-shape", message).key("physics_shapeless"))
}
