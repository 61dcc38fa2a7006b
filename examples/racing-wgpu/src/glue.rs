//! All that stands between the level and the renderer.

use gltf_components::{Changes, Problem, SpawnId, Subsystem, hecs::WorldTransform};
use gltf_components_std::render::RenderWorld;
use racing::{Race, components::Driver};

use crate::renderer::{Frame, Paint, Renderer, sunlight};

impl Subsystem for Renderer {
    fn on_update(&mut self, spawn: SpawnId, changes: &Changes) -> Result<(), Problem> {
        let Self { gpu, meshes, textures, paints, suns } = self;
        for mesh in changes.new_meshes() {
            meshes.hold(mesh.fingerprint(), || shown(mesh.gltf()).map(|view| gpu.mesh(&view)));
        }
        for image in changes.new_images() {
            textures.hold(image.fingerprint(), || shown(gpu.texture(shown(image.bytes())?)));
        }
        for material in changes.new_materials() {
            let image = |texture| material.image(&texture).fingerprint();
            paints
                .hold(material.fingerprint(), || Some(Paint::of(&shown(material.gltf())?, image)));
        }
        changes.dropped_meshes().for_each(|mesh| _ = meshes.release(mesh.fingerprint()));
        changes.dropped_images().for_each(|image| _ = textures.release(image.fingerprint()));
        changes.dropped_materials().for_each(|paint| _ = paints.release(paint.fingerprint()));

        changes.removed().chain(changes.redrawn()).for_each(|n| _ = suns.remove(&(spawn, n.key())));
        for node in changes.redrawn() {
            let light = shown(node.light()).flatten().and_then(sunlight);
            suns.extend(light.map(|light| ((spawn, node.key()), light)));
        }
        Ok(())
    }
}

/// Lists what is to be seen, where the world has it now.
pub(crate) fn frame(race: &Race<Renderer>) -> Frame {
    let (mut frame, (.., renderer)) = (Frame::default(), &race.levels.subsystems);
    frame.sky = race.spawned().level().scene().get::<RenderWorld>().map(|world| world.color);
    for spawned in race.levels.iter() {
        for (node, entity) in spawned.entities() {
            let Ok(at) = race.world.get::<&WorldTransform>(entity) else { continue };
            let sun = renderer.suns.get(&(spawned.id(), node.key()));
            frame.sun = sun.map(|&light| (light, at.0.z_axis.into())).or(frame.sun);
            let Some(mesh) = node.mesh() else { continue };
            let driver = node.ancestors().chain([node]).find_map(|node| node.get::<Driver>());
            for (primitive, material) in node.materials().enumerate() {
                let paint = material.and_then(|it| *renderer.paints.get(it.fingerprint())?);
                let paint = driver.map(|driver| Paint::plain(driver.color)).or(paint);
                frame.add(mesh.fingerprint(), primitive, at.0, paint.unwrap_or_default());
            }
        }
    }
    frame
}

fn shown<T>(result: Result<T, impl std::fmt::Display>) -> Option<T> {
    result.inspect_err(|problem| eprintln!("{problem}")).ok()
}
