//! Gives each named collision layer one of rapier's 32 bits.

use rapier3d::prelude::Group;

use crate::SimulationError;

#[derive(Clone, Debug, Default)]
pub(crate) struct Layers {
    /// The names of the bits after the first.
    names: Vec<String>,
}

impl Layers {
    /// The layer of an object that names none. It is the first bit, where rapier's default is.
    pub(crate) const DEFAULT: Group = Group::GROUP_1;

    /// Returns the bit of a layer. A new name takes the next free bit.
    pub(crate) fn bit(&mut self, name: &str) -> Result<Group, SimulationError> {
        if name == "default" {
            return Ok(Self::DEFAULT);
        }
        let known = self.names.iter().position(|known| known == name);
        let shift = u32::try_from(known.unwrap_or(self.names.len()) + 1).ok();
        let Some(bit) = shift.and_then(|shift| 1_u32.checked_shl(shift)) else {
            return Err(SimulationError::new(format!(
                "no room for the collision layer {name:?}: rapier has 32, and they are taken by \
                 default, {}",
                self.names.join(", ")
            )));
        };
        if known.is_none() {
            self.names.push(name.to_owned());
        }
        Ok(Group::from_bits_retain(bit))
    }

    /// Returns the bits of all these layers, or `if_none` for an empty list.
    pub(crate) fn bits(
        &mut self,
        names: &[String],
        if_none: Group,
    ) -> Result<Group, SimulationError> {
        if names.is_empty() {
            return Ok(if_none);
        }
        names.iter().map(|name| self.bit(name)).collect()
    }
}
