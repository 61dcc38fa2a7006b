use gltf_components_rapier::rapier3d::prelude::Pose;

use super::*;

/// A gate 2 cm thick, that reaches into the floor.
fn gate(name: &str, x: f32) -> Value {
    json!({"name": name, "mesh": "cube", "translation": [x, 0, 0], "scale": [0.01, 5, 5],
        "physics": {"physics_sensor": true}})
}

/// A cube of 50 cm.
fn car(body_type: &str) -> Value {
    json!({"name": "Car", "mesh": "cube", "translation": [0, 2, 0], "scale": [0.25, 0.25, 0.25],
        "physics": {"body_type": body_type}})
}

fn drive(game: &mut Game, speed: f32, to_x: f32) -> Vec<String> {
    let mut events = Vec::new();
    while game.position("Car").x < to_x {
        let next = game.position("Car") + Vec3::X * speed * DT;
        game.body("Car").set_next_kinematic_translation(next);
        events.extend(game.run(DT));
    }
    events.extend(game.run(DT));
    assert!(events.iter().all(|event| event.sensor));
    told(&events)
}

#[test]
fn a_kinematic_car_trips_a_thin_gate_once_at_any_speed() {
    for speed in (5..400).step_by(7) {
        let mut game = Game::new([floor(), gate("Gate", 10.0), car("KINEMATIC")]);
        assert_eq!(drive(&mut game, speed as f32, 20.0), ["+Car Gate", "-Car Gate"], "{speed} m/s");
    }
}

#[test]
fn gates_crossed_in_one_step_are_reported_in_order() {
    let mut game = Game::new([gate("Z", 3.0), gate("X", 1.0), gate("Y", 2.0), car("KINEMATIC")]);
    let expected = ["+Car X", "-Car X", "+Car Y", "-Car Y", "+Car Z", "-Car Z"];
    assert_eq!(drive(&mut game, 300.0, 4.0), expected);
}

#[test]
fn a_dynamic_car_trips_a_thin_gate_once_and_is_not_slowed() {
    for speed in (20..200).step_by(7) {
        let mut game = Game::new([gate("Gate", 10.0), car("DYNAMIC")]);
        game.body("Car").set_linvel(Vec3::X * speed as f32, true);
        assert_eq!(told(&game.run(1.0)), ["+Car Gate", "-Car Gate"], "{speed} m/s");
        assert_near(game.position("Car").x, speed as f32, 0.01);
    }
}

#[test]
fn a_car_that_passes_beside_a_gate_or_is_teleported_over_it_trips_nothing() {
    let mut game = Game::new([gate("Gate", 10.0), car("KINEMATIC")]);
    game.run(DT);
    game.body("Car").set_translation(Vec3::new(20.0, 2.0, 0.0), true);
    assert!(game.run(0.1).is_empty());
    game.body("Car").set_translation(Vec3::new(0.0, 2.0, 5.3), true);
    assert!(drive(&mut game, 200.0, 20.0).is_empty());
}

#[test]
fn a_gate_sees_only_the_layers_that_it_collides_with() {
    for (layer, events) in [("cars", 2), ("ghosts", 0)] {
        for speed in [10.0, 250.0] {
            let gate = with(gate("Gate", 10.0), json!({"physics_collides_with": ["cars"]}));
            let car = with(car("KINEMATIC"), json!({"physics_layers": [layer]}));
            assert_eq!(drive(&mut Game::new([gate, car]), speed, 20.0).len(), events);
        }
    }
}

#[test]
fn a_step_that_ends_a_hair_from_a_gate_does_not_trip_it_twice() {
    // Each step is a metre, and the third ends with the car square to the gate.
    let square_at =
        |x: f32, turn: f32| Pose::new(Vec3::new(x, 2.0, 0.0), Vec3::Y * turn * (x - 3.0));
    for (body_type, turn) in
        [("DYNAMIC", 0.0), ("DYNAMIC", 0.1), ("KINEMATIC", 0.0), ("KINEMATIC", 0.1)]
    {
        for (touching, gap) in
            [2.74, 3.26].into_iter().flat_map(|x| (-8..8_i8).map(move |i| (x, i)))
        {
            let x = touching + (f32::from(gap) + 0.5) * 1e-3;
            let mut game = Game::new([gate("Gate", x), car(body_type)]);
            game.body("Car").set_position(square_at(0.0, turn), true);
            game.body("Car").set_linvel(Vec3::X / DT, true);
            game.body("Car").set_angvel(Vec3::Y * turn / DT, true);
            let events = (1..7_u8).flat_map(|step| {
                game.body("Car").set_next_kinematic_position(square_at(step.into(), turn));
                told(&game.run(DT))
            });
            let events: Vec<_> = events.collect();
            assert_eq!(
                events,
                ["+Car Gate", "-Car Gate"],
                "{body_type} turning {turn}, gate at {x}"
            );
        }
    }
}
