//! References and paths inside opaque values, which only the type's own `Deserialize` can find.
//!
//! The value is deserialised once to learn which strings it takes for links. Those are resolved as
//! any others, and the real deserialisation is then given the results.

use std::any::{Any, TypeId};
use std::rc::Rc;

use super::entry::TableEntry;
use super::raw::Raw;
use super::reader::Reader;
use super::tape::{Tape, Token};
use crate::field::{AssetPath, Links, NodeRef};
use crate::schema::Type;
use crate::schema::nested::KeyPath;

impl<'a> Reader<'_, 'a> {
    /// Notes the links that `deserialize` meets in opaque values. Returns whether one is a reference.
    pub(crate) fn find_links(&mut self, deserialize: impl FnOnce(&Tape<'a>)) -> bool {
        if self.output.opaque.is_empty() || self.errors > 0 {
            return false;
        }
        let tape = &mut self.output.tape;
        let resolved = tape.tokens.iter().filter_map(|token| match token {
            Token::Text(text) => Some(&**text),
            Token::Reference(text) => Some(text.as_str()),
            _ => None,
        });
        let links = Rc::new(Links::apart_from(resolved));
        tape.links = Some(links.clone());
        deserialize(tape);
        links.has_met(TypeId::of::<NodeRef>())
    }

    /// Resolves what [`find_links`](Self::find_links) found. Returns whether there is no error.
    pub(crate) fn resolve_links(&mut self) -> bool {
        if let Some(links) = self.output.tape.links.clone().filter(|links| !links.is_empty()) {
            for (key, raw) in std::mem::take(&mut self.output.opaque) {
                self.resolve_within(&links, raw, KeyPath::Key(&KeyPath::Root, &key));
            }
        }
        self.errors == 0
    }

    fn resolve_within(&mut self, links: &Links, raw: Raw<'a>, path: KeyPath<'_>) {
        for (index, item) in raw.items().into_iter().flatten().enumerate() {
            self.resolve_within(links, item, KeyPath::Index(&path, index));
        }
        for entry in TableEntry::all(raw, 0).into_iter().flatten() {
            for part in [entry.key_as_value(), entry.value] {
                self.resolve_within(links, part, KeyPath::Key(&path, &entry.key));
            }
        }
        let Some(text) = raw.text() else { return };
        static NODE: Type = Type::Node { target: None, other_level: false };
        static ASSET: Type = Type::Asset { extensions: Vec::new() };
        for (id, ty) in [(TypeId::of::<NodeRef>(), &NODE), (TypeId::of::<AssetPath>(), &ASSET)] {
            links.answer(id, &text, || {
                // The result stays at the end of the tape, where only the fingerprint sees it.
                let start = self.tokens().len();
                self.value(ty, raw, path);
                Some(match self.tokens().get(start)? {
                    Token::Reference(text) => Box::new(NodeRef::parse(text)) as Box<dyn Any>,
                    Token::Text(path) => Box::new(AssetPath::from(&**path)),
                    _ => return None,
                })
            });
        }
    }
}
