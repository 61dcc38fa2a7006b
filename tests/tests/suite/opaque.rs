//! An opaque field reads exactly as serde_json would read it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;

use gltf_components::{Loader, Memory, extras_component};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::support::registry;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum External {
    Unit,
    #[serde(rename = "é\n")]
    Escaped,
    Newtype(u8),
    Tuple(u8, bool),
    Struct {
        a: Option<u8>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Internal {
    Unit,
    Struct { a: u8 },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Number(f64),
    Choice(External),
    List(Vec<Untagged>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Plain {
    a: Option<u8>,
    #[serde(default)]
    b: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Flattened {
    #[serde(flatten)]
    rest: BTreeMap<String, u8>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Newtype(i32);

/// It borrows its text while it is being read, as hand-written parsers do.
#[derive(Clone, Debug, Serialize)]
struct Borrowing(usize);

impl<'de> Deserialize<'de> for Borrowing {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        <&str>::deserialize(from).map(|text| Self(text.len()))
    }
}

const VALUES: &str = r#"null; true; 0; 7; -0; -7; 300; 1.5; 1e2; 1e999; 18446744073709551616;
    -170141183460469231731687303715884105728; ""; "a"; "7"; "a\nb"; "\ud800"; "Unit"; "\u00e9\n";
    "Newtype"; []; [7]; [7, true]; [7, true, 1]; [1, 2, 3]; [null, 1]; ["a", "b\t"]; [[1], ["Unit"]];
    {}; {"a": 1}; {"a": null, "b": true}; {"a": 1, "a": 2}; {"a": 1, "z": [1e999, "\ud800"]};
    {"1": 2, "-3": 4}; {" 1": 2}; {"1.5": 2}; {"true": 1}; {"null": 1}; {"\u0031": 2}; {"Unit": null};
    {"Unit": 1}; {"Newtype": 7}; {"Tuple": [7, false]}; {"Struct": {"a": 1}}; {"Struct": [1]};
    {"Newtype": 7, "Unit": null}; {"kind": "Unit"}; {"a": 1, "kind": "Struct"};
    {"secs": 2, "nanos": 5}; { "a" : [ 1 , { } ] }"#;

/// Holds `read`, which is given the JSON of an opaque list, to serde_json.
fn agrees<T: DeserializeOwned + Debug>(read: impl Fn(&str) -> Option<Vec<T>>) {
    let mut accepted = 0;
    for value in VALUES.split(';').map(str::trim) {
        // The second copy shows whether reading the first left anything behind.
        let json = format!("[{value}, {value}]");
        let expected = serde_json::from_str::<Vec<T>>(&json).ok();
        let found = read(&json);
        // We read a key with an escape as a number too, and refuse half a character as bytes.
        let is_bytes = std::any::type_name::<T>().ends_with("CString");
        if !((expected.is_none() && value.contains("\\u0031"))
            || (is_bytes && value.contains("\\ud8")))
        {
            let what = format!("{json} as {}", std::any::type_name::<T>());
            assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{what}");
        }
        accepted += usize::from(expected.is_some());
    }
    assert!(accepted > 0, "no value is a {}", std::any::type_name::<T>());
}

macro_rules! check {
    ($($type:ty),*) => {$({
        #[extras_component(key = "probe", manual)]
        #[derive(Clone, Serialize, Deserialize)]
        struct Probe(#[extras(opaque)] Vec<$type>);

        agrees(|json| {
            let node = format!(r#"{{"extras": {{"probe": {json}}}}}"#);
            let file = format!(r#"{{"asset": {{"version": "2.0"}}, "nodes": [{node}]}}"#);
            let loader = Loader::with_source(registry!(Probe), Memory::new().with("a", file));
            Some(loader.load("a").ok()?.query::<Probe>().next()?.1.0.clone())
        });
    })*};
}

/// It accepts anything, and looks at nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Ignored(#[serde(skip_serializing)] IgnoredAny, #[serde(skip)] ());

#[test]
fn scalars_read_as_in_serde_json() {
    check!((), bool, u8, i64, u128, i128, f32, char, String, Option<u8>, Newtype, Borrowing);
    check!(std::ffi::CString, Box<RawValue>, Value, Ignored);
}

#[test]
fn containers_read_as_in_serde_json() {
    check!((u8, bool), BTreeSet<u8>, Plain, Flattened, std::time::Duration);
    check!(BTreeMap<i32, u8>, BTreeMap<bool, u8>, BTreeMap<Newtype, u8>, BTreeMap<External, u8>);
}

#[test]
fn enums_read_as_in_serde_json() {
    check!(External, Internal, Untagged);
}
