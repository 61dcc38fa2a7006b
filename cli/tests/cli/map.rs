//! The `map` command. Its SVG is parsed, and measured against the level by its own scale bar.

use std::path::Path;

use gltf_components::Registry;
use gltf_components::glam::{Vec2, vec2};
use roxmltree::{Document, Node};
use serde_json::{Value, json};
use tempfile::TempDir;

/// The exit status, standard output and standard error.
fn map(level: &Path, more: &[&str]) -> (u8, String, String) {
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let arguments = [&["map", level.to_str().unwrap()], more].concat();
    let status =
        gltf_components_cli::run(Registry::linked().unwrap(), arguments, &mut out, &mut err);
    (status, String::from_utf8(out).unwrap(), String::from_utf8(err).unwrap())
}

/// A folder with `level.gltf`, whose mesh 0 is these triangles.
fn folder(nodes: Value, corners: &[[f32; 3]]) -> TempDir {
    let bytes: Vec<u8> = corners.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
    let level = json!({
        "asset": {"version": "2.0"},
        "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": corners.len(), "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"uri": "mesh.bin", "byteLength": bytes.len()}],
    });
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("mesh.bin"), bytes).unwrap();
    std::fs::write(folder.path().join("level.gltf"), level.to_string()).unwrap();
    folder
}

fn draw(nodes: Value, corners: &[[f32; 3]]) -> String {
    let (status, svg, errors) = map(&folder(nodes, corners).path().join("level.gltf"), &[]);
    assert_eq!(status, 0, "{errors}");
    svg
}

fn sound(name: &str, x: f32, z: f32) -> Value {
    json!({"name": name, "translation": [x, 0, z], "extras": {"sound": true, "sound_event": "hum"}})
}

fn texts<'a>(svg: &'a Document<'_>) -> Vec<&'a str> {
    let texts = svg.descendants().filter(|it| it.has_tag_name("text"));
    texts.filter_map(|it| it.text()).map(str::trim).collect()
}

/// The first drawing in the group that has this tooltip.
fn drawing<'a>(svg: &'a Document<'a>, name: &str) -> Node<'a, 'a> {
    let title = svg
        .descendants()
        .find(|it| it.has_tag_name("title") && it.text().map(str::trim) == Some(name));
    title.unwrap().next_sibling_element().unwrap()
}

fn outlines(path: Node<'_, '_>) -> Vec<Vec<Vec2>> {
    let point = |pair: &str| {
        let (x, y) = pair.trim_matches([' ', 'z']).split_once(',').unwrap();
        vec2(x.parse().unwrap(), y.parse().unwrap())
    };
    let outlines = path.attribute("d").unwrap().split('M').skip(1);
    outlines.map(|outline| outline.split('L').map(point).collect()).collect()
}

fn pixels_per_metre(svg: &Document<'_>) -> f32 {
    let scale = svg.descendants().find(|it| it.attribute("id") == Some("scale")).unwrap();
    let bar = &outlines(scale.first_element_child().unwrap())[0];
    let caption = scale.last_element_child().unwrap().text().unwrap().trim();
    bar[1].distance(bar[2]) / caption.strip_suffix(" m").unwrap().parse::<f32>().unwrap()
}

/// Holes count against it.
fn square_metres(svg: &Document<'_>, name: &str) -> f32 {
    let shoelace = |outline: Vec<Vec2>| {
        outline.iter().zip(outline.iter().cycle().skip(1)).map(|(a, b)| a.perp_dot(*b)).sum::<f32>()
    };
    let twice: f32 = outlines(drawing(svg, name)).into_iter().map(shoelace).sum();
    twice.abs() / 2.0 / pixels_per_metre(svg).powi(2)
}

#[test]
fn an_exported_level_shows_its_names_and_a_legend() {
    let level = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data/levels/track-4.5.glb");
    let (status, svg, _) = map(&level, &[]);
    assert_eq!(status, 0);
    let svg = Document::parse(&svg).unwrap();
    let texts = texts(&svg);
    for text in
        ["RaceLine", "Ground", "Crowd", "ConeSpot", "Curves (2)", "Sounds (3)", "Prefabs (5)"]
    {
        assert!(texts.contains(&text), "{text} is not among {texts:?}");
    }
    // Blender measures this line at 198.998 m, with a little of that uphill.
    let line = &outlines(drawing(&svg, "RaceLine"))[0];
    let pixels: f32 = line.windows(2).map(|chord| chord[0].distance(chord[1])).sum();
    assert!((195.0..199.0).contains(&(pixels / pixels_per_metre(&svg))));
}

#[test]
fn it_is_blenders_top_view_to_scale() {
    let svg = draw(json!([sound("A", 5.0, 5.0), sound("B", 35.0, -35.0)]), &[]);
    let svg = Document::parse(&svg).unwrap();
    let [a, b] = ["A", "B"].map(|name| {
        Vec2::from(
            ["cx", "cy"].map(|axis| drawing(&svg, name).attribute(axis).unwrap().parse().unwrap()),
        )
    });
    assert!(((b - a) / pixels_per_metre(&svg)).abs_diff_eq(vec2(30.0, -40.0), 0.01));
}

#[test]
fn colliders_cover_what_they_cover_in_the_level() {
    // A square circuit, 20 m outside and 10 m inside, and a wall of no thickness across its infield.
    let quad = |[a, b, c, d]: [[f32; 3]; 4]| [a, b, c, a, c, d];
    let ring = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0), (1.0, 1.0)];
    let at = |(x, z): (f32, f32), reach: f32| [x * reach, 0.0, z * reach];
    let side = |ends: &[_]| {
        quad([at(ends[0], 5.0), at(ends[0], 10.0), at(ends[1], 10.0), at(ends[1], 5.0)])
    };
    let wall = quad([[-2.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 3.0, 0.0], [-2.0, 3.0, 0.0]]);
    let corners: Vec<[f32; 3]> = ring.windows(2).flat_map(side).chain(wall).collect();

    let collider = |name, shape, scale: [f32; 3]| json!({"name": name, "mesh": 0, "scale": scale, "extras": {"physics": true, "shape_type": shape}});
    let nodes = json!([
        collider("Road", "MESH", [1.0, 1.0, 1.0]),
        collider("Mirrored", "MESH", [-2.0, 1.0, 1.0]),
        collider("Hull", "CONVEX", [1.0, 1.0, 1.0]),
        collider("Box", "BOX", [0.5, 1.0, 1.0]),
    ]);
    let svg = draw(nodes, &corners);
    let svg = Document::parse(&svg).unwrap();
    for (name, area) in [("Road", 300.0), ("Mirrored", 600.0), ("Hull", 400.0), ("Box", 200.0)] {
        assert!((square_metres(&svg, name) - area).abs() < 0.1, "{name}");
    }
    let corners: Vec<usize> = outlines(drawing(&svg, "Road")).iter().map(Vec::len).collect();
    assert_eq!(corners, [2, 4, 4]);
}

#[test]
fn a_curve_with_a_radius_is_a_road() {
    let extras = json!({
        "bezier_curve_point": [0, 0, 0, 60, 0, 80],
        "bezier_curve_handle_left": [0, 0, 0, 0, 0, 0],
        "bezier_curve_handle_right": [0, 0, 0, 0, 0, 0],
        "bezier_curve_radius": [4, 4],
    });
    let svg = draw(json!([{"name": "Lane", "extras": extras}]), &[]);
    assert!((square_metres(&Document::parse(&svg).unwrap(), "Lane") - 800.0).abs() < 0.5);
}

#[test]
fn any_name_stays_text() {
    let names = [
        "</text><b>&amp; \"x\"",
        "観客席",
        "bell\u{7}\u{ffff}",
        "A name far too long to print in full.001",
    ];
    let nodes = names.iter().zip(0_u8..).map(|(name, row)| sound(name, 0.0, row.into()));
    let svg = draw(nodes.collect(), &[]);
    let svg = Document::parse(&svg).unwrap();
    for text in [names[0], names[1], "bell\\u{7}\u{fffd}", "A name far too…t in full.001"] {
        assert!(texts(&svg).contains(&text), "{text} is not among {:?}", texts(&svg));
    }
    assert!(drawing(&svg, names[3]).has_tag_name("circle"));
}

#[test]
fn names_that_do_not_fit_are_counted() {
    let svg = draw((0..20).map(|index| sound(&format!("Bee{index}"), 0.0, 0.0)).collect(), &[]);
    let svg = Document::parse(&svg).unwrap();
    let printed = texts(&svg).iter().filter(|text| text.starts_with("Bee")).count();
    assert!((2..=8).contains(&printed));
    assert!(texts(&svg).contains(&format!("No room for {} names", 20 - printed).as_str()));
}

#[test]
fn empty_and_absurd_levels_still_give_a_picture() {
    let svg = draw(json!([{"name": "Empty"}]), &[]);
    assert!(texts(&Document::parse(&svg).unwrap()).contains(&"Nothing to draw"));
    for far in [0.0, 1e-40, 3e38] {
        let svg = draw(json!([sound("A", -far, far), sound("B", far, -far)]), &[]);
        assert!(
            Document::parse(&svg).is_ok() && !svg.contains("NaN") && !svg.contains("inf"),
            "{svg}"
        );
    }
}

#[test]
fn a_failure_overwrites_nothing() {
    let mesh = json!({"mesh": 0, "extras": {"physics": true, "shape_type": "MESH"}});
    let folder = folder(json!([mesh, mesh]), &[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
    let [level, svg, absent] =
        ["level.gltf", "map.svg", "no/map.svg"].map(|it| folder.path().join(it));
    let save = |level: &Path, to: &Path, limit| {
        map(level, &["-o", to.to_str().unwrap(), "--max-mesh-elements", limit])
    };
    assert_eq!(save(&level, &svg, "8"), (0, String::new(), String::new()));
    let files = || [&level, &svg].map(|file| std::fs::read_to_string(file).unwrap());
    let before = files();
    assert!(before[1].starts_with("<svg"));

    for ((status, _, errors), reason) in [
        (save(&folder.path().join("other.gltf"), &svg, "8"), "missing-file"),
        (save(&level, &svg, "7"), "--max-mesh-elements"),
        (save(&level, &level, "8"), "it is part of the level"),
        (save(&level, &absent, "8"), "cannot write"),
    ] {
        assert!(status == 1 && errors.contains(reason), "{errors}");
    }
    assert_eq!(files(), before);
}
