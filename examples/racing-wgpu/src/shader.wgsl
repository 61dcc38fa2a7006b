// Matte surfaces under one sun and an even sky, in Blender's units.

struct Scene {
    to_screen: mat4x4f,
    eye: vec4f,
    sky: vec4f,
    sunlight: vec4f,
    to_sun: vec4f,
}

@group(0) @binding(0) var<uniform> scene: Scene;
@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var picture_sampler: sampler;

struct Surface {
    @builtin(position) on_screen: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
}

@vertex
fn place(
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) x: vec4f,
    @location(4) y: vec4f,
    @location(5) z: vec4f,
    @location(6) w: vec4f,
    @location(7) color: vec4f,
) -> Surface {
    let in_world = mat4x4f(x, y, z, w) * vec4f(position, 1.0);
    // The cofactors keep a normal square to its surface under any scale.
    let turn = mat3x3f(cross(y.xyz, z.xyz), cross(z.xyz, x.xyz), cross(x.xyz, y.xyz));
    return Surface(scene.to_screen * in_world, in_world.xyz, turn * normal, uv, color);
}

@fragment
fn shade(surface: Surface) -> @location(0) vec4f {
    // The face's own normal is turned to the eye, and stands in if the mesh has no normals.
    let either = cross(dpdx(surface.position), dpdy(surface.position));
    let face = faceForward(either, surface.position - scene.eye.xyz, either);
    let smoothed = faceForward(surface.normal, -face, surface.normal);
    let normal = normalize(select(smoothed, face, all(surface.normal == vec3f())));

    let facing = max(dot(normal, normalize(scene.to_sun.xyz)), 0.0);
    let light = scene.sky.rgb + scene.sunlight.rgb * facing / radians(180.0);
    let color = surface.color * textureSample(picture, picture_sampler, surface.uv);
    return vec4f(color.rgb * light, 1.0);
}
