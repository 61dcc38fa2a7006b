//! Finds each name a place where it covers no other.

use std::collections::HashSet;

use gltf_components::glam::{IVec2, Vec2, vec2};
use svg::node::element::Text;

use super::{PAGE, pen};

pub(super) const FONT_SIZE: f32 = 11.0;
/// Space is handed out in squares of this side.
const CELL: f32 = 3.0;
const LONGEST_NAME: usize = 28;

/// The part of the page that a name stands beside.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub(super) centre: Vec2,
    pub(super) half_size: Vec2,
}

pub(super) struct Labels {
    size: Vec2,
    taken: HashSet<IVec2>,
}

impl Labels {
    pub(super) fn new(size: Vec2) -> Self {
        Self { size, taken: HashSet::new() }
    }

    pub(super) fn keep_clear(&mut self, mark: Mark) {
        self.taken.extend(cells(mark.centre - mark.half_size, 2.0 * mark.half_size));
    }

    /// The name at the first free side or corner of `mark`.
    pub(super) fn place(&mut self, name: &str, mark: Mark) -> Option<Text> {
        const SIDES: [[f32; 2]; 8] =
            [[1., 0.], [-1., 0.], [0., -1.], [0., 1.], [1., -1.], [1., 1.], [-1., -1.], [-1., 1.]];

        let name = shortened(name);
        let size = vec2(name.chars().map(width).sum(), FONT_SIZE);
        let reach = size / 2.0 + mark.half_size + CELL;
        let mut corners =
            SIDES.iter().map(|&side| mark.centre + Vec2::from(side) * reach - size / 2.0);
        let corner = corners.find(|&corner| self.is_free(corner, size))?;
        self.taken.extend(cells(corner, size));
        // Centred, so that a font narrower than the guess stays as near on either side.
        let baseline = corner + vec2(size.x / 2.0, 0.85 * FONT_SIZE);
        Some(pen::text(&name, baseline).set("text-anchor", "middle"))
    }

    fn is_free(&self, corner: Vec2, size: Vec2) -> bool {
        corner.cmpge(Vec2::ZERO).all()
            && (corner + size).cmple(self.size).all()
            && !cells(corner, size).any(|cell| self.taken.contains(&cell))
    }
}

/// The end of a name is kept, because that is where Blender numbers its copies.
pub(super) fn shortened(name: &str) -> String {
    let letters: Vec<char> = pen::printable(name).chars().collect();
    match letters.len().checked_sub(LONGEST_NAME) {
        Some(extra @ 1..) => {
            let (head, tail) = letters.split_at(LONGEST_NAME / 2);
            head.iter().chain(&['…']).chain(&tail[extra + 1..]).collect()
        }
        _ => letters.into_iter().collect(),
    }
}

/// A guess on the wide side, since the viewer chooses the font.
fn width(letter: char) -> f32 {
    FONT_SIZE
        * match letter {
            'i' | 'j' | 'l' | 'f' | 't' | 'r' | 'I' | '.' | ' ' => 0.38,
            'm' | 'w' | 'M' | 'W' => 0.95,
            _ if letter.is_ascii() => 0.66,
            _ => 1.0,
        }
}

fn cells(corner: Vec2, size: Vec2) -> impl Iterator<Item = IVec2> {
    let cell = |point: Vec2| (point.max(Vec2::ZERO).min(PAGE) / CELL).as_ivec2();
    let (min, max) = (cell(corner), cell(corner + size));
    (min.y..=max.y).flat_map(move |y| (min.x..=max.x).map(move |x| IVec2::new(x, y)))
}
