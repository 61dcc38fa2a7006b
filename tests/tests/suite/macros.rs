//! The macros work wherever a type can be written, and follow serde to the letter.

use std::marker::PhantomData;

use gltf_components::schema::Type;
use gltf_components::{
    ExtrasComponent, Property, Register, Registry, conformance, extras_component,
};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use crate::support::{faults, load_one, read, registry};

/// The names of the fields or variants, in order.
fn names(ty: &Type) -> Vec<&str> {
    match ty {
        Type::Struct { fields, .. } => fields.iter().map(|field| &*field.name).collect(),
        Type::Enum { variants, .. } => variants.iter().map(|variant| &*variant.name).collect(),
        other => panic!("{other:?} has no names"),
    }
}

#[track_caller]
fn conforms<T: Register>() {
    conformance::components(Registry::new().add::<T>().unwrap()).unwrap();
}

#[test]
fn every_rename_rule_gives_the_names_that_serde_does() {
    macro_rules! compare {
        ($($rule:tt)*) => {$({
            #[derive(Default, Property, Serialize)]
            #[serde(rename_all = $rule)]
            #[allow(non_snake_case)]
            struct Fields {
                a: u8,
                top_speed: u8,
                x2_y_3d: u8,
                _lead__trail_: u8,
                r#type: u8,
                mixedCase_Name: u8,
                größe_ändern: u8,
                #[serde(rename = "as_Given")]
                renamed: u8,
            }
            let written = json!(Fields::default());
            let schema = <Fields as Property>::schema();
            assert_eq!(written.as_object().unwrap().len(), names(&schema).len());
            for name in names(&schema) {
                assert!(written.get(name).is_some(), "{}: {name} is not in {written}", $rule);
            }

            #[derive(Property, Serialize)]
            #[serde(rename_all = $rule, rename_all_fields = $rule)]
            #[allow(non_camel_case_types)]
            enum Variants {
                A,
                TopSpeed,
                HTTPServer2D,
                Snake_Case,
                r#loop,
                GroßÄnderung,
                Data { top_speed: u8 },
                #[serde(rename_all = "PascalCase")]
                Own { top_speed: u8 },
            }
            use Variants::*;
            let all = [A, TopSpeed, HTTPServer2D, Snake_Case, r#loop, GroßÄnderung];
            let all = all.into_iter().chain([Data { top_speed: 0 }, Own { top_speed: 0 }]);
            let Type::Enum { variants, .. } = <Variants as Property>::schema() else { panic!() };
            let described = variants.iter().map(|variant| match &variant.data {
                Some(data) => json!({&variant.name: {names(data)[0]: 0}}),
                None => json!(variant.name),
            });
            assert_eq!(Value::from_iter(described), json!(Vec::from_iter(all)), "{}", $rule);
        })*};
    }
    compare!("lowercase" "UPPERCASE" "PascalCase" "camelCase" "snake_case");
    compare!("SCREAMING_SNAKE_CASE" "kebab-case" "SCREAMING-KEBAB-CASE");
}

#[test]
fn the_other_serde_attributes_are_honoured() {
    #[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
    #[serde(transparent)]
    struct Metres {
        #[extras(min = 0)]
        value: f32,
        unit: PhantomData<u8>,
    }

    #[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
    enum Kind {
        #[serde(skip)]
        #[expect(dead_code)]
        Internal,
        #[serde(alias = "Timber")]
        Wood,
    }

    #[extras_component(key = "fence", manual)]
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(deny_unknown_fields, rename = "Barrier", expecting = "a fence", bound = "")]
    struct Fence {
        #[serde(alias = "len")]
        length: Metres,
        kind: (Kind, u8),
        #[serde(default = "three")]
        rails: u8,
        #[serde(skip, default = "three")]
        hits: u8,
        #[serde(serialize_with = "in_words")]
        #[extras(default = 4)]
        posts: u8,
    }
    fn three() -> u8 {
        3
    }
    fn in_words<S: Serializer>(_: &u8, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str("several")
    }

    let length = Metres { value: 2.0, unit: PhantomData };
    assert_eq!(
        read::<Fence>(json!({"fence": {"len": "2", "kind": ["timber", 0]}})),
        Fence { length, kind: (Kind::Wood, 0), rails: 3, hits: 3, posts: 4 }
    );
    let level = load_one::<Fence>(json!({"fence": {"len": -1, "kind": [0, 0], "hits": 1}}));
    assert!(
        level.diagnostics().iter().all(|found| found.severity == gltf_components::Severity::Error)
    );
    let mut found = faults(&level);
    found.sort_unstable();
    assert_eq!(
        found,
        [
            ("out-of-range", "fence.len"),
            ("unknown-field", "fence.hits"),
            ("unknown-variant", "fence.kind[0]")
        ]
    );
}

#[test]
fn what_cfg_removes_is_not_in_the_schema() {
    #[derive(Clone, Property, Serialize, Deserialize)]
    enum Detail {
        #[cfg(false)]
        Debug(NoSuchType),
        Low,
    }

    #[cfg_attr(true, extras_component(key = "lod", manual))]
    #[derive(Clone, Serialize, Deserialize)]
    struct Lod {
        #[cfg(false)]
        #[extras(min = NO_SUCH_CONSTANT)]
        gizmo: NoSuchType,
        #[cfg_attr(true, serde(rename = "level"), extras(default = Detail::Low))]
        detail: Detail,
    }
    assert_eq!(names(&<Lod as ExtrasComponent>::schema().ty), ["level"]);
    read::<Lod>(json!({"lod": {"level": 0}}));
    conforms::<Lod>();
}

#[test]
fn derives_may_come_first_and_may_include_property() {
    #[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
    #[serde(rename_all = "camelCase")]
    #[extras_component(key = "before", manual)]
    struct Before {
        #[extras(default = 1)]
        top_speed: u8,
    }

    #[gltf_components::extras_component(key = "after", manual)]
    #[derive(Clone, Serialize, gltf_components::Property, Deserialize)]
    struct After(Before);

    assert_eq!(read::<After>(json!({"after": {}})).0, Before { top_speed: 1 });
    conformance::components(&registry!(Before, After)).unwrap();
}

#[test]
fn attributes_may_use_self_and_any_name_in_scope() {
    const fn value() -> u8 {
        7
    }

    #[extras_component(key = "lives", manual)]
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Lives {
        #[extras(default = Self::MOST - 1, max = Self::MOST)]
        count: u8,
        #[extras(default = value())]
        bonus: u8,
        spare: Option<Box<Self>>,
    }
    impl Lives {
        const MOST: u8 = 9;
    }
    assert_eq!(read::<Lives>(json!({"lives": true})), Lives { count: 8, bonus: 7, spare: None });
    let too_many = load_one::<Lives>(json!({"lives": {"count": 10}}));
    assert_eq!(faults(&too_many), [("out-of-range", "lives.count")]);
}

#[test]
fn a_macro_may_write_a_component() {
    macro_rules! component {
        ($(#[$doc:meta])* $name:ident, $key:expr, $field:ident: $type:ty = $default:expr
         $(, $least:literal)?) => {
            $(#[$doc])*
            #[extras_component(key = $key, flag, manual)]
            #[derive(Clone, Serialize, Deserialize)]
            struct $name {
                #[extras(default = $default $(, min = $least)?)]
                $field: $type,
            }
        };
    }
    component!(
        /// Says hello.
        Greeter, "greeter", words: String = "hello"
    );
    component!(Lift, "lift", floor: i64 = 1 - 3, -5_000_000_000);

    assert_eq!(read::<Greeter>(json!({"greeter": true})).words, "hello");
    assert_eq!(<Greeter as ExtrasComponent>::schema().description, "Says hello.");
    assert_eq!(read::<Lift>(json!({"lift": true})).floor, -2);
    conformance::components(&registry!(Greeter, Lift)).unwrap();
}

#[test]
fn a_nested_type_may_be_generic() {
    #[derive(Clone, Debug, Default, PartialEq, Property, Serialize, Deserialize)]
    #[serde(default)]
    struct Span<T> {
        #[extras(min = 0)]
        ends: Vec<T>,
    }

    #[derive(Clone, Property, Serialize, Deserialize)]
    #[serde(bound(serialize = "T: Serialize", deserialize = "T: Deserialize<'de>"))]
    struct Tree<T, Tag> {
        #[extras(default)]
        leaf: T,
        branches: Vec<Tree<T, Tag>>,
        #[serde(skip)]
        tag: PhantomData<Tag>,
    }

    #[extras_component(key = "forest", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Forest(Tree<Span<f32>, std::time::Instant>);

    let forest = read::<Forest>(json!({"forest": {"leaf": {"ends": ["1"]}, "branches": []}}));
    assert_eq!(forest.0.leaf, Span { ends: vec![1.0] });
    conforms::<Forest>();
}

#[test]
fn discriminants_have_the_type_of_the_repr() {
    #[extras_component(key = "mask", manual)]
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[repr(u32)]
    enum Mask {
        High = 1 << 31,
        Next,
        Some(u8) = 4,
        All = !0,
    }
    for mask in [(1_u32 << 31, Mask::High), ((1 << 31) + 1, Mask::Next), (u32::MAX, Mask::All)] {
        assert_eq!(read::<Mask>(json!({"mask": mask.0})), mask.1);
    }
}

#[test]
fn doc_comments_become_descriptions() {
    /// Two lines
    /// of one paragraph.
    ///
    /// Another.
    ///
    /// # Examples
    ///
    /// For programmers.
    #[extras_component(key = "documented", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Documented {}

    let description = <Documented as ExtrasComponent>::schema().description;
    assert_eq!(description, "Two lines of one paragraph.\n\nAnother.");
    conforms::<Documented>();
}

/// A crate whose own names hide the prelude's, and which reaches the library by another path.
#[deny(warnings)]
mod unusual {
    #![allow(dead_code)]

    pub(super) mod engine {
        pub(crate) use gltf_components as levels;
    }

    struct Option;
    struct Some;
    struct None;
    struct Result;
    struct Default;
    struct Type;
    trait From {}
    mod core {}
    mod gltf_components {}

    #[deprecated]
    #[engine::levels::extras_component(key = "old", manual)]
    #[extras(crate = "self::engine::levels")]
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    pub(super) struct Old {
        #[extras(default, min = 0, unit = "m")]
        pub(super) r#in: u8,
        #[extras(default = "text")]
        name: String,
    }
}

#[test]
#[expect(deprecated)]
fn the_expansion_relies_on_no_name_in_scope() {
    assert_eq!(read::<unusual::Old>(json!({"old": {"in": 3}})).r#in, 3);
}
