//! Telling a programmer that a query is empty because its type is not registered.

use std::any::{TypeId, type_name};
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Mutex;

use super::data::Level;
use crate::cache::lock;
use crate::diagnostic::{clip, code};

impl Level {
    /// Says why no query finds a `T`, if the reason is that the loader's registry lacked it.
    ///
    /// In a debug build, [`query`](Self::query) prints this to standard error, once for each type,
    /// if the level has keys that no component reads.
    pub fn unregistered<T: 'static>(&self) -> Option<String> {
        self.hint(TypeId::of::<T>(), type_name::<T>())
    }

    pub(super) fn print_hint(&self, ty: TypeId, name: &str) {
        static PRINTED: Mutex<BTreeSet<TypeId>> = Mutex::new(BTreeSet::new());
        // An adapter may ask for a type that the game has no use for, and then no key is left over.
        if self.unread_keys().next().is_some()
            && let Some(hint) = self.hint(ty, name)
            && lock(&PRINTED).insert(ty)
        {
            _ = writeln!(io::stderr(), "gltf-components: {hint}");
        }
    }

    fn hint(&self, ty: TypeId, name: &str) -> Option<String> {
        if self.data.registered.contains(&ty) {
            return None;
        }
        let mut hint = format!(
            "`{name}` is not registered, so no node has one: add it with `Registry::add`, or call \
             its crate's `register`"
        );
        let keys = BTreeSet::from_iter(self.unread_keys());
        if !keys.is_empty() {
            let keys = Vec::from_iter(keys.into_iter().map(|key| format!("`{}`", clip(key))));
            hint += &format!(". In {}, no component reads {}", clip(self.path()), keys.join(", "));
        }
        Some(hint)
    }

    fn unread_keys(&self) -> impl Iterator<Item = &str> {
        let unread = self.diagnostics.iter().filter(|it| it.code == code::UNKNOWN_KEY);
        unread.filter_map(|it| it.key.as_deref())
    }
}
