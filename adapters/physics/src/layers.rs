//! Gives each named collision layer one of an engine's 32 bits.

use gltf_components::Node;
use gltf_components_std::physics::Physics;

use crate::Error;

/// The layer of an object that names none. It is the first bit, where both engines' default is.
const DEFAULT: u32 = 1;

/// The bit of each layer that has been named so far.
#[derive(Clone, Debug, Default)]
pub struct LayerBits {
    /// The names of the bits after the first.
    names: Vec<String>,
}

/// The layers of one collider, as bits.
#[derive(Clone, Copy, Debug)]
pub struct Groups {
    /// The layers that it is on.
    pub memberships: u32,
    /// The layers that it collides with.
    pub filter: u32,
}

impl LayerBits {
    /// Returns the bit of a layer. A new name takes the next free bit.
    pub fn bit(&mut self, name: &str) -> Result<u32, String> {
        if name == "default" {
            return Ok(DEFAULT);
        }
        let known = self.names.iter().position(|known| known == name);
        let shift = u32::try_from(known.unwrap_or(self.names.len()) + 1).ok();
        let Some(bit) = shift.and_then(|shift| 1_u32.checked_shl(shift)) else {
            return Err(format!(
                "no room for the collision layer {name:?}: there are 32, and they are taken by \
                 default, {}",
                self.names.join(", ")
            ));
        };
        if known.is_none() {
            self.names.push(name.to_owned());
        }
        Ok(bit)
    }

    /// Returns the layers of a node's collider.
    pub fn groups(&mut self, node: Node<'_>, physics: &Physics) -> Result<Groups, Error> {
        let mut bits = |names: &[String], if_none, property| {
            let all = names.iter().try_fold(0, |all, name| Ok::<_, String>(all | self.bit(name)?));
            let all = all.map_err(|why| Error::at(node, property, why))?;
            Ok(if names.is_empty() { if_none } else { all })
        };
        Ok(Groups {
            memberships: bits(physics.layers(), DEFAULT, "physics_layers")?,
            filter: bits(physics.collides_with(), u32::MAX, "physics_collides_with")?,
        })
    }
}
