use gltf_components::Property;
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Property, Serialize, Deserialize)]
struct Fields {
    #[serde(flatten)]
    #[extras(default = Inner { a: 1 })] // error
    flattened: Inner,
    #[serde(rename(deserialize = "b"))] // error
    two_names: u8,
    #[serde(deserialize_with = "read")] // error
    read_by_hand: u8,
    #[serde(deserialize_with = "read")]
    #[extras(opaque, default = 1)] // error
    default_read_by_hand: u8,
}

#[derive(Clone, Property, Serialize, Deserialize)]
#[serde(tag = "kind")] // error
struct Tagged {
    a: u8,
}

#[derive(Clone, Property, Serialize, Deserialize)]
#[serde(untagged)] // error
enum Untagged {
    A(u8),
}

#[derive(Clone, Property, Serialize, Deserialize)]
enum Variants {
    #[serde(deserialize_with = "read")] // error
    A(u8),
    #[serde(other)] // error
    B,
}

#[derive(Clone, Property, Serialize, Deserialize)]
#[serde(rename_all(deserialize = "camelCase"))] // error
struct TwoCases {
    a: u8,
}

#[derive(Clone, Property, Serialize, Deserialize)]
#[serde(from = "Inner")]
struct Converted {
    #[extras(max = 1)] // error
    a: u8,
}

#[derive(Property, Deserialize)]
#[serde(variant_identifier)] // error
enum Identifier {
    A,
}

#[derive(Default, Property, Serialize, Deserialize)]
#[serde(default)] // error
struct Pair(u8, u8);

#[derive(Clone, Property, Serialize, Deserialize)]
struct Skipped(#[serde(skip)] u8); // error

#[derive(Clone, Property, Serialize, Deserialize)]
struct Inner {
    a: u8,
}

impl From<Inner> for Converted {
    fn from(Inner { a }: Inner) -> Self {
        Self { a }
    }
}

fn read<'de, D: Deserializer<'de>>(value: D) -> Result<u8, D::Error> {
    u8::deserialize(value)
}

fn main() {}
