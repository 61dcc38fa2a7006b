//! Joints whose movement has a closed form. The tests of each engine run them all.

use std::f32::consts::PI;

use serde_json::{Value, json};

const G: f32 = 9.81;

/// After `seconds`, the node called Body is within `tolerance` of `place`.
pub(crate) struct Case {
    pub(crate) name: &'static str,
    pub(crate) nodes: Value,
    pub(crate) seconds: f32,
    pub(crate) place: [f32; 3],
    pub(crate) tolerance: f32,
}

/// A cube of 2 kg and 0.2 m, with these properties too.
pub(crate) fn body(place: [f32; 3], more: Value) -> Value {
    let mut extras = json!({
        "physics": true, "body_type": "DYNAMIC", "mass": 2, "physics_size": [0.2, 0.2, 0.2],
    });
    extras.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    json!({"name": "Body", "translation": place, "extras": extras})
}

/// A joint at the origin that holds Body. Its vectors are in Blender's axes.
pub(crate) fn joint(mut fields: Value) -> Value {
    fields["body"] = json!("Body");
    json!({"name": "Joint", "extras": {"physics_joint": fields}})
}

pub(crate) fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |name, nodes, seconds, place, tolerance| {
        cases.push(Case { name, nodes, seconds, place, tolerance });
    };
    let at = |place| body(place, json!({}));
    let damped =
        |place| body(place, json!({"physics_linear_damping": 3, "physics_angular_damping": 3}));
    let bar = || body([1.0, 0.0, 0.0], json!({"physics_size": [2, 0.2, 0.2]}));
    let level_axis = [0, -1, 0];

    // The length for which a swing of 0.2 rad takes 2 s. A quarter on, it is at its fastest.
    let length = G / (PI * (1.0 + 0.2_f32.powi(2) / 16.0)).powi(2);
    let bob = [length * 0.2_f32.sin(), -length * 0.2_f32.cos(), 0.0];
    for kind in ["HINGE", "BALL", "ROPE"] {
        let pendulum = json!([at(bob), joint(json!({"kind": kind, "axis": level_axis}))]);
        add("a pendulum's quarter period", pendulum.clone(), 0.5, [0.0, -length, 0.0], 0.01);
        add("a pendulum's period", pendulum, 2.0, bob, 0.015);
    }

    let (sin, cos) = 0.5_f32.sin_cos();
    let flap = joint(json!({"axis": level_axis, "angle_limits": [-0.5, 1]}));
    add("a hinge's limit", json!([damped([1.0, 0.0, 0.0]), flap]), 3.0, [cos, -sin, 0.0], 0.01);
    let cone = joint(json!({"kind": "BALL", "axis": [1, 0, 0], "swing_limit": 0.5}));
    add("a ball's cone", json!([damped([1.0, 0.0, 0.0]), cone]), 3.0, [cos, -sin, 0.0], 0.01);
    // Without a narrow cone, the weight would find its way down sideways.
    let twist = joint(
        json!({"kind": "BALL", "axis": level_axis, "angle_limits": [-0.5, 1], "swing_limit": 0.005}),
    );
    add("a ball's twist", json!([damped([1.0, 0.0, 0.0]), twist]), 3.0, [cos, -sin, 0.0], 0.01);
    let rail = joint(json!({"kind": "SLIDER", "axis": [0, 0, 1], "distance_limits": [-1.5, 9]}));
    add("a slider's limit", json!([at([0.0; 3]), rail]), 2.0, [0.0, -1.5, 0.0], 0.01);
    let rope = joint(json!({"kind": "ROPE", "length": 3}));
    add("a slack rope", json!([damped([0.0, -1.0, 0.0]), rope]), 3.0, [0.0, -3.0, 0.0], 0.01);

    let spring = |axis, stiffness: f32| {
        let damping = 2.0 * (2.0 * stiffness).sqrt();
        let fields = json!({"kind": "SLIDER", "axis": axis, "rest_distance": 1.5,
            "stiffness": stiffness, "damping": damping});
        json!([at([0.0; 3]), joint(fields)])
    };
    add("a spring's rest length", spring([1, 0, 0], 50.0), 3.0, [1.5, 0.0, 0.0], 0.01);
    add("a loaded spring", spring([0, 0, 1], 50.0), 3.0, [0.0, 1.5 - 2.0 * G / 50.0, 0.0], 0.01);
    add("a very stiff spring", spring([0, 0, 1], 1e6), 3.0, [0.0, 1.5, 0.0], 0.01);
    // At 0.5 rad below the level, the spring holds the weight on an arm of 1 m.
    let torsion = json!({"axis": level_axis, "stiffness": 2.0 * G * cos / 0.5, "damping": 10});
    add("a hinge's spring", json!([bar(), joint(torsion)]), 4.0, [cos, -sin, 0.0], 0.02);

    let conveyor = joint(json!({"kind": "SLIDER", "slide_speed": 2}));
    add("a motor's speed", json!([at([0.0; 3]), conveyor]), 1.0, [2.0, 0.0, 0.0], 0.04);
    let weak = joint(json!({"kind": "SLIDER", "slide_speed": 100, "max_force": 4}));
    add("a motor's force", json!([at([0.0; 3]), weak]), 1.0, [1.0, 0.0, 0.0], 0.04);

    // Anticlockwise about Blender's Z takes X to Y, which is glTF's -Z.
    let turntable = || joint(json!({"turn_speed": 1, "angle_limits": [0, PI / 2.0]}));
    add("a hinge's motor", json!([at([1.0, 0.0, 0.0]), turntable()]), 3.0, [0.0, 0.0, -1.0], 0.02);
    let mirror = json!({"name": "Mirror", "scale": [-2, 2, 2], "children": [0, 1]});
    add(
        "a mirrored door",
        json!([at([1.0, 0.0, 0.0]), turntable(), mirror]),
        3.0,
        [0.0, 0.0, -2.0],
        0.04,
    );

    // The body hangs inside the wall, which would throw it out.
    let mut wall = joint(json!({"kind": "SLIDER"}));
    (wall["extras"]["physics"], wall["extras"]["physics_size"]) = (json!(true), json!([1, 9, 9]));
    add(
        "sides that do not collide",
        json!([at([0.4, 0.0, 0.0]), wall]),
        1.0,
        [0.4, 0.0, 0.0],
        0.01,
    );

    for (name, share, drop) in
        [("a joint that holds", 1.3, 0.0), ("a joint that breaks", 0.8, G / 2.0)]
    {
        for kind in ["FIXED", "ROPE"] {
            let hook = joint(json!({"kind": kind, "breaking_force": 2.0 * G * share}));
            add(
                name,
                json!([at([0.0, -1.0, 0.0]), hook]),
                1.0,
                [0.0, -1.0 - drop, 0.0],
                0.01 + drop / 15.0,
            );
        }
    }

    // A weight on an arm of 1 m, which a fixed joint or a hinge at its limit holds out. A load that
    // comes all at once peaks at up to twice its size.
    let resting = json!({"axis": level_axis, "angle_limits": [0, 1]});
    for mut arm in [json!({"kind": "FIXED"}), resting] {
        (arm["breaking_force"], arm["breaking_torque"]) =
            (json!(2.0 * G * 2.2), json!(2.0 * G * 2.2));
        add("an arm that holds", json!([bar(), joint(arm.clone())]), 1.0, [1.0, 0.0, 0.0], 0.02);
        arm["breaking_torque"] = json!(2.0 * G * 0.7);
        add("an arm that breaks", json!([bar(), joint(arm)]), 1.0, [1.0, -G / 2.0, 0.0], 0.4);
    }

    let pinned = json!({"physics_pinned": true, "physics_linear_velocity": [1, 0, 0]});
    add("a pinned body", json!([body([0.0, 1.0, 0.0], pinned)]), 1.0, [0.0, 1.0, 0.0], 0.001);
    cases
}
