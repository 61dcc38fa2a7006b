//! Makes a level look as it does in Blender, from its `render_world` and `render_light`.
//!
//! [`LevelPlugin`](crate::LevelPlugin) adds all of this. It writes only Bevy's ordinary components,
//! with no shader or compute pass of its own, so WebGL 2 can draw the result.
//!
//! A setting is changed only while it has Bevy's default, or the value that it was last given here.
//! Any other value is the game's, and stays.

mod area;
mod budget;
mod cameras;
mod cubemap;
mod lights;
mod panorama;
mod view;
mod world;

use bevy::camera::{CameraUpdateSystems, Exposure};
use bevy::prelude::*;
pub use budget::LightBudget;
pub(crate) use lights::NoteLights;

use crate::hook::LevelApp;

/// Needs [`NoteLights`] among the hooks before the one that puts the file's lights on entities.
pub(crate) fn plugin(app: &mut App) {
    let systems = (
        (world::choose, cameras::install_table, cameras::show_world, world::place_sun).chain(),
        (budget::share_ranges, budget::share_shadows, area::follow_first_spots).chain(),
    );
    app.init_resource::<LightBudget>()
        .init_resource::<world::WorldInUse>()
        .init_resource::<cameras::InstalledTable>()
        .add_level_hook(lights::SetLights)
        .add_level_hook(world::LoadWorld)
        .add_systems(
            PostUpdate,
            systems.before(CameraUpdateSystems).before(TransformSystems::Propagate),
        );
}

/// How many of Bevy's units, such as lux, one of Blender's is.
///
/// It undoes Bevy's default exposure. So no camera needs another, which would also change how the
/// game's own lights look.
fn light_scale() -> f32 {
    Exposure::default().exposure().recip()
}

fn rgb(color: gltf_components::Color) -> Vec3 {
    Vec3::new(color.r, color.g, color.b)
}

fn linear(color: Vec3) -> Color {
    Color::linear_rgb(color.x, color.y, color.z)
}

/// The value that a setting was last given here, or else its default.
#[derive(Clone, Copy, Debug, Default)]
struct Given<T>(T);

impl<T: Copy + PartialEq> Given<T> {
    /// Whether a setting is to be changed to `wanted`, which it is not if the game has set it.
    fn should_change(&mut self, current: T, wanted: T) -> bool {
        let should = current == self.0 && current != wanted;
        if should {
            self.0 = wanted;
        }
        should
    }
}
