//! Sampling an animation at a time, as the glTF specification defines it.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};

use crate::diagnostic::{Problem, clip, code};
use crate::document::json::{AnimatedProperty, AnimationSampler};
use crate::document::{AccessorReader, Buffers, Document};
use crate::ids::GltfNodeId;
use crate::limits::Limits;

/// What a clip makes of one node at one time.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodePose {
    /// Its transform relative to its parent. What the clip does not move is as the level has it.
    pub transform: Affine3A,
    /// The weight of each morph target of its mesh, or none if the clip does not change them.
    pub morph_weights: Vec<f32>,
}

/// The decoded keys of one animation.
pub struct Keyframes {
    document: Arc<Document>,
    channels: BTreeMap<GltfNodeId, Vec<(AnimatedProperty, KeyframeTrack)>>,
    duration: f32,
}

#[derive(Clone, Copy, PartialEq)]
enum Interpolation {
    Step,
    Linear,
    /// Each key has three values: the tangent that arrives, the value, and the tangent that leaves.
    CubicSpline,
}

/// A value of `width` numbers over time. It has at least one key, and its times never fall.
struct KeyframeTrack {
    interpolation: Interpolation,
    times: Vec<f32>,
    numbers: Vec<f32>,
    width: usize,
}

impl Keyframes {
    pub(super) fn read(
        document: &Arc<Document>,
        index: usize,
        mut buffers: Buffers,
        limits: &Limits,
    ) -> Result<Self, Problem> {
        let animation = document.animation(index).ok_or_else(|| invalid("it is malformed"))?;
        let budget = &mut limits.mesh_budget();
        let mut reader = AccessorReader::new(document, &mut buffers, budget);
        let (mut channels, mut duration) = (BTreeMap::<_, Vec<_>>::new(), 0.0_f32);
        for (node, property, sampler) in animation.node_channels(document.nodes().len()) {
            let sampler = sampler.ok_or_else(|| invalid("a channel has no sampler"))?;
            let curve = KeyframeTrack::read(sampler, property, &mut reader)?;
            duration = curve.times.iter().copied().fold(duration, f32::max);
            channels.entry(node).or_default().push((property, curve));
        }
        Ok(Self { document: document.clone(), channels, duration })
    }

    /// The time of the last key, in seconds.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// Each node that it moves, at `time`. `rest` turns the scale, rotation and translation that
    /// the file has for a node into those that it has where no channel moves it.
    pub fn sample(
        &self,
        time: f32,
        rest: impl Fn(GltfNodeId, (Vec3, Quat, Vec3)) -> (Vec3, Quat, Vec3),
    ) -> impl Iterator<Item = (GltfNodeId, NodePose)> {
        self.channels.iter().map(move |(&node, channels)| {
            let (mut scale, mut rotation, mut translation) =
                rest(node, self.document.rest_pose(node));
            let mut morph_weights = Vec::new();
            for (property, curve) in channels {
                match property {
                    AnimatedProperty::Translation => curve.sample(time, translation.as_mut()),
                    AnimatedProperty::Scale => curve.sample(time, scale.as_mut()),
                    AnimatedProperty::Rotation => rotation = curve.sample_rotation(time),
                    AnimatedProperty::Weights => {
                        morph_weights.resize(curve.width, 0.0);
                        curve.sample(time, &mut morph_weights);
                    }
                }
            }
            let transform = Affine3A::from_scale_rotation_translation(scale, rotation, translation);
            (node, NodePose { transform, morph_weights })
        })
    }
}

impl KeyframeTrack {
    fn read(
        sampler: &AnimationSampler,
        property: AnimatedProperty,
        reader: &mut AccessorReader<'_, '_>,
    ) -> Result<Self, Problem> {
        let interpolation = match sampler.interpolation.as_deref() {
            Some("STEP") => Interpolation::Step,
            Some("LINEAR") | None => Interpolation::Linear,
            Some("CUBICSPLINE") => Interpolation::CubicSpline,
            Some(other) => return Err(invalid(&format!("{} is no interpolation", clip(other)))),
        };
        let times = reader.keys::<1>(sampler.input)?;
        let values = times.len() * if interpolation == Interpolation::CubicSpline { 3 } else { 1 };
        let (numbers, width) = match property {
            AnimatedProperty::Rotation => (reader.keys::<4>(sampler.output)?, 4),
            AnimatedProperty::Translation | AnimatedProperty::Scale => {
                (reader.keys::<3>(sampler.output)?, 3)
            }
            AnimatedProperty::Weights => {
                let weights = reader.keys::<1>(sampler.output)?;
                let targets = weights.len() / values.max(1);
                (weights, targets)
            }
        };
        if times.is_empty() || numbers.len() != values * width {
            return Err(invalid("a channel does not have one value for each of its times"));
        }
        if !times.is_sorted() || !times.iter().chain(&numbers).all(|number| number.is_finite()) {
            return Err(invalid("its keys must be finite, and in the order of their times"));
        }
        Ok(Self { interpolation, times, numbers, width })
    }

    /// The key at or before `time`, the key after it, and how far `time` is between them, from 0
    /// to 1. Outside the keys, both are the nearest.
    fn around(&self, time: f32) -> (usize, usize, f32) {
        let after = self.times.partition_point(|&key| key <= time);
        if after == 0 || after == self.times.len() || self.interpolation == Interpolation::Step {
            return (after.saturating_sub(1), after.saturating_sub(1), 0.0);
        }
        let (start, end) = (self.times[after - 1], self.times[after]);
        (after - 1, after, (time - start) / (end - start))
    }

    fn value(&self, index: usize) -> &[f32] {
        &self.numbers[index * self.width..][..self.width]
    }

    fn sample(&self, time: f32, result: &mut [f32]) {
        let (from, to, t) = self.around(time);
        let mut mix = |terms: &[(usize, f32)]| {
            for (at, number) in result.iter_mut().enumerate() {
                *number = terms.iter().map(|&(value, share)| share * self.value(value)[at]).sum();
            }
        };
        if self.interpolation != Interpolation::CubicSpline {
            return mix(&[(from, 1.0 - t), (to, t)]);
        }
        // This is a Hermite curve, whose tangents are per second.
        let (seconds, rest) = (self.times[to] - self.times[from], 1.0 - t);
        mix(&[
            (3 * from + 1, rest * rest * (1.0 + 2.0 * t)),
            (3 * from + 2, seconds * t * rest * rest),
            (3 * to, -seconds * t * t * rest),
            (3 * to + 1, t * t * (3.0 - 2.0 * t)),
        ]);
    }

    fn sample_rotation(&self, time: f32) -> Quat {
        let unit = |numbers: &[f32]| {
            glam::Vec4::from_slice(numbers).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
        };
        if self.interpolation == Interpolation::Linear {
            let (from, to, t) = self.around(time);
            return unit(self.value(from)).slerp(unit(self.value(to)), t).normalize();
        }
        let mut numbers = [0.0; 4];
        self.sample(time, &mut numbers);
        unit(&numbers)
    }
}

fn invalid(message: &str) -> Problem {
    Problem::error(code::INVALID_GLTF, message)
}
