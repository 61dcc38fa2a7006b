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
mod cascades;
mod clusters;
mod cubemap;
mod further_suns;
mod given;
mod lights;
mod panorama;
mod sun;
mod units;
mod view;
mod world;

use bevy::camera::CameraUpdateSystems;
use bevy::prelude::*;
pub use budget::LightBudget;
pub(crate) use lights::NoteLights;

use crate::hook::LevelApp;
use crate::version::let_cameras_see_through_glass;

/// Needs [`NoteLights`] among the hooks before the one that puts the file's lights on entities.
pub(crate) fn plugin(app: &mut App) {
    let systems = (
        (world::choose, cameras::install_table, cameras::show_world, sun::place_sun).chain(),
        (budget::share_ranges, budget::share_shadows, area::follow_first_spots).chain(),
        (further_suns::replace_further_suns, further_suns::end_stand_ins).after(sun::place_sun),
        clusters::fit_clusters
            .after(further_suns::replace_further_suns)
            .after(area::follow_first_spots),
    );
    let_cameras_see_through_glass(app);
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
