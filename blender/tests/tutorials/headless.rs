// Ends the tutorial's `main.rs` in its test, where this type hides the one in Bevy's prelude.

/// Runs without a window, in steps of 0.01 s, and prints where each object is after each.
struct DefaultPlugins;

impl Plugin for DefaultPlugins {
    fn build(&self, app: &mut App) {
        let step = std::time::Duration::from_millis(10);
        app.add_plugins((
            MinimalPlugins.set(bevy::app::ScheduleRunnerPlugin::run_loop(step)),
            bevy::log::LogPlugin::default(),
            TransformPlugin,
            AssetPlugin::default(),
            bevy::world_serialization::WorldSerializationPlugin,
            ImagePlugin::default(),
            bevy::mesh::MeshPlugin,
            bevy::gltf::GltfPlugin::default(),
            AnimationPlugin,
        ))
        .insert_resource(bevy::time::TimeUpdateStrategy::ManualDuration(step))
        .add_systems(Last, print_objects);
    }
}

fn print_objects(objects: Query<(Entity, &Name, &Transform), Without<Mesh3d>>) {
    let entries = objects.iter().map(|(entity, name, transform)| {
        let (at, right) = (transform.translation, *transform.right());
        format!(r#""{name}": {{"entity": "{entity}", "at": {at}, "right": {right}}}"#)
    });
    println!("frame {{{}}}", Vec::from_iter(entries).join(", "));
}
