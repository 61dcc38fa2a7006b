//! Textures are shared and have mipmaps, and a material that the game makes follows the artist's.

use bevy::asset::RenderAssetUsages;
use bevy::gltf::GltfMaterial;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

use crate::looks::Paint;
use crate::*;

const BLACK: [u8; 4] = [0, 0, 0, 255];
const WHITE: [u8; 4] = [255; 4];

fn picture(width: u32, texels: &[[u8; 4]]) -> Image {
    let size = Extent3d { width, height: texels.len() as u32 / width, ..default() };
    let (format, usage) = (TextureFormat::Rgba8UnormSrgb, RenderAssetUsages::default());
    Image::new(size, TextureDimension::D2, texels.concat(), format, usage)
}

impl Game {
    fn paint_file(&self, path: &str, width: u32, texels: &[[u8; 4]]) {
        let picture = picture(width, texels).try_into_dynamic().unwrap();
        picture.save(self.folder.path().join(path)).unwrap();
    }

    /// The material of the first primitive of the `Box` below a root.
    fn material(&mut self, root: Entity) -> GltfMaterial {
        let object = self.find(root, "Box");
        let Paint(paint) = self.get(self.parts::<Paint>(object)[0]).unwrap();
        self.app.world().resource::<Assets<GltfMaterial>>().get(paint).unwrap().clone()
    }

    /// The texels of every level of an image.
    fn texels(&self, image: Option<Handle<Image>>) -> Vec<[u8; 4]> {
        let image = self.app.world().resource::<Assets<Image>>().get(&image.unwrap());
        image.map_or(Vec::new(), |image| image.data.as_ref().unwrap().as_chunks().0.to_vec())
    }

    fn emission(&mut self, root: Entity) -> Vec<[u8; 4]> {
        let material = self.material(root);
        self.texels(material.emissive_texture)
    }
}

/// A box that glows with this image.
fn textured(image: Value) -> Value {
    let mut document = level(json!([{"name": "Box", "mesh": 0}]));
    document["images"] = json!([image]);
    document["textures"] = json!([{"source": 0}]);
    document["materials"] = json!([{"emissiveTexture": {"index": 0}}]);
    document["meshes"][0]["primitives"][0]["material"] = json!(0);
    document
}

#[test]
fn equal_images_are_one_image_wherever_they_are_and_go_with_their_last_level() {
    let mut game = Game::new(&[]);
    let images = |game: &Game| game.app.world().resource::<Assets<Image>>().len();
    let built_in = images(&game);
    for (file, texel) in [("one.png", WHITE), ("props/copy #2.png", WHITE), ("other.png", BLACK)] {
        game.paint_file(file, 1, &[texel]);
    }
    let length = std::fs::metadata(game.folder.path().join("one.png")).unwrap().len();
    let mut embedded = textured(json!({"bufferView": 1, "mimeType": "image/png"}));
    let mut add = |list: &str, entry| embedded[list].as_array_mut().unwrap().push(entry);
    add("bufferViews", json!({"buffer": 1, "byteLength": length}));
    add("buffers", json!({"uri": "one.png", "byteLength": length}));
    let in_file = |uri| textured(json!({"uri": uri}));
    let copy = in_file("props/../props/copy%20%232.png");
    let documents = [in_file("one.png"), copy, embedded.clone(), embedded, in_file("other.png")];

    // They load side by side.
    let roots = [0, 1, 2, 3, 4].map(|n| {
        game.export(&format!("{n}.gltf"), &documents[n]);
        game.request(&format!("{n}.gltf"))
    });
    game.run_until(|game| game.count::<Paint>() == 5);
    let used = roots.map(|root| game.material(root).emissive_texture.unwrap().id());
    assert_eq!(used.map(|image| image == used[0]), [true, true, true, true, false]);
    assert_eq!(images(&game), built_in + 2);

    roots[..4].iter().for_each(|&root| game.entity(root).despawn());
    game.run_until(|game| images(game) == built_in + 1);
    game.wait_for("spawned");
    let again = game.spawn("2.gltf");
    assert_eq!(game.emission(again), [WHITE]);
}

#[test]
fn mipmaps_average_light_in_a_colour_and_numbers_in_data() {
    let mut document = textured(json!({"uri": "a.png"}));
    document["materials"][0]["occlusionTexture"] = json!({"index": 0});
    let mut game = Game::new(&[("a.gltf", document)]);
    game.paint_file("a.png", 4, &[BLACK, WHITE, WHITE, WHITE, WHITE, BLACK, WHITE, WHITE]);
    let root = game.spawn("a.gltf");
    let material = game.material(root);
    let greys = |image| Vec::from_iter(game.texels(image)[8..].iter().map(|texel| texel[0]));
    // In sRGB, half of the light is 188, and three quarters are 225.
    assert_eq!(greys(material.emissive_texture), [188, 255, 225]);
    assert_eq!(greys(material.occlusion_texture), [127, 255, 191]);
}

#[test]
fn mipmaps_take_in_every_texel_of_an_odd_side_and_no_colour_from_clear_ones() {
    let mut game = Game::new(&[("a.gltf", textured(json!({"uri": "a.png"})))]);
    game.paint_file("a.png", 3, &[[0; 4], [0; 4], [0, 200, 0, 255]]);
    let root = game.spawn("a.gltf");
    assert_eq!(game.emission(root)[3..], [[0, 199, 0, 85]]);
}

#[test]
fn a_png_of_16_bits_and_a_required_webp_arrive() {
    let mut webp = textured(json!({"uri": "a.webp"}));
    webp["textures"] = json!([{"extensions": {"EXT_texture_webp": {"source": 0}}}]);
    webp["extensionsRequired"] = json!(["EXT_texture_webp"]);
    let [rgba, grey] = ["rgba.png", "grey.png"].map(|uri| textured(json!({"uri": uri})));
    let mut game = Game::new(&[("0.gltf", webp), ("1.gltf", rgba), ("2.gltf", grey)]);
    let texel = [90, 90, 90, 255];
    let (picture, folder) = (picture(1, &[texel]).try_into_dynamic().unwrap(), game.folder.path());
    picture.save(folder.join("a.webp")).unwrap();
    picture.to_rgba16().save(folder.join("rgba.png")).unwrap();
    picture.to_luma16().save(folder.join("grey.png")).unwrap();
    for file in ["0.gltf", "1.gltf", "2.gltf"] {
        let root = game.spawn(file);
        assert_eq!(game.emission(root), [texel], "{file}");
    }
}

#[test]
fn a_texture_that_is_missing_is_a_failed_dependency_and_is_then_followed() {
    let mut game = Game::new(&[("a.gltf", textured(json!({"uri": "a.png"})))]);
    let root = game.spawn("a.gltf");
    let file = game.get::<LevelRoot>(root).unwrap().file.id();
    game.run_until(|game| game.server().dependency_load_state(file).is_failed());
    for texel in [WHITE, BLACK] {
        game.paint_file("a.png", 1, &[texel]);
        game.run_until(|game| game.emission(root) == [texel]);
    }
}

#[test]
fn an_image_with_the_add_on_s_hash_is_read_once_and_may_come_late() {
    let document = |uri| {
        let mut document =
            textured(json!({"uri": uri, "extras": {"extras_meta": {"hash": "0123"}}}));
        document["asset"]["generator"] = json!("gltf-components with Blender I/O v4.5.51");
        document
    };
    let mut game = Game::new(&[("a.gltf", document("a.png")), ("b.gltf", document("nowhere.png"))]);
    let root = game.spawn("a.gltf");
    game.paint_file("a.png", 1, &[WHITE]);
    game.run_until(|game| game.emission(root) == [WHITE]);
    let other = game.spawn("b.gltf");
    assert_eq!(game.emission(other), [WHITE]);
}

#[test]
fn an_image_with_a_meta_file_is_left_to_bevy() {
    let files = [("a.gltf", textured(json!({"uri": "props/a%25.png"})))];
    let mut game = Game::with(&files, |app, plugins| {
        let images = bevy::image::ImageLoader::new(bevy::image::CompressedImageFormats::NONE);
        app.add_plugins(plugins).register_asset_loader(images);
    });
    game.paint_file("props/a%.png", 2, &[WHITE; 2]);
    let server = game.server();
    bevy::tasks::block_on(server.write_default_loader_meta_file_for_path("props/a%.png")).unwrap();
    let root = game.spawn("a.gltf");
    assert_eq!(game.material(root).emissive_texture, server.get_handle("props/a%.png"));
    assert_eq!(game.emission(root), [WHITE; 2]);
}

#[test]
fn a_material_that_an_observer_swaps_in_follows_each_edit() {
    /// What the game draws with: the artist's red, and the value of the material's component.
    #[derive(Component, Debug, PartialEq)]
    struct Custom(f32, u32);

    let document = |red: f32, health: u32, x: f32| {
        let mut document = level(json!([{"name": "Box", "mesh": 0, "translation": [x, 0, 0]}]));
        let color = json!({"baseColorFactor": [red, 0, 0, 1]});
        document["materials"] =
            json!([{"pbrMetallicRoughness": color, "extras": {"health": health}}]);
        document["meshes"][0]["primitives"][0]["material"] = json!(0);
        document
    };
    let mut game = Game::new(&[("a.gltf", document(0.25, 1, 0.0))]);
    game.app.add_observer(
        |insert: OnInsert<Health>,
         painted: Query<(&Paint, &Health)>,
         materials: Res<Assets<GltfMaterial>>,
         mut commands: Commands| {
            let Ok((Paint(paint), health)) = painted.get(insert.entity) else { return };
            let custom = Custom(materials.get(paint).unwrap().base_color.to_linear().red, health.0);
            commands.entity(insert.entity).remove::<Paint>().insert(custom);
        },
    );
    let root = game.spawn("a.gltf");
    let object = game.find(root, "Box");
    let primitive = game.parts::<Mesh3d>(object)[0];
    for (red, health, x) in [(0.5, 1, 0.0), (0.5, 2, 0.0), (0.5, 2, 1.0)] {
        game.reload(&document(red, health, x));
        assert_eq!((game.count::<Paint>(), game.get(primitive)), (0, Some(&Custom(red, health))));
    }
}

#[test]
fn an_override_gives_one_instance_a_material_and_a_texture_of_the_levels_file() {
    let street = |overrides: Value| {
        let mut document = textured(json!({"uri": "one.png"}));
        document["materials"][0]["name"] = json!("Glow");
        document["textures"][0]["sampler"] = json!(0);
        document["samplers"] = json!([{"magFilter": 9728}]);
        let holder = |name, overrides| json!({"name": name, "extras": {"prefab": "props/lamp.gltf", "prefab_overrides": overrides}});
        document["nodes"] = json!([holder("A", overrides), holder("B", json!({}))]);
        document["scenes"][0]["nodes"] = json!([0, 1]);
        document
    };
    let lamp = prop(json!([{"name": "Pole", "mesh": 1}]));
    let mut game = Game::new(&[("a.gltf", street(json!({}))), ("props/lamp.gltf", lamp)]);
    game.paint_file("one.png", 1, &[WHITE]);
    let root = game.spawn("a.gltf");
    let poles = ["A/Pole", "B/Pole"].map(|path| game.find(root, path));
    let glows = |game: &Game| {
        let materials = game.app.world().resource::<Assets<GltfMaterial>>();
        poles.map(|pole| {
            let Paint(paint) = game.get(game.parts::<Paint>(pole)[0]).unwrap();
            let texture = materials.get(paint).and_then(|paint| paint.emissive_texture.clone());
            texture.map(|texture| game.texels(Some(texture)))
        })
    };
    game.export("a.gltf", &street(json!({"Pole": {"prefab_material": {"*": "Glow"}}})));
    game.run_until(|game| glows(game) == [Some(vec![WHITE]), None]);
    let meshes = poles.map(|pole| game.get::<Mesh3d>(game.parts::<Mesh3d>(pole)[0]).unwrap().id());
    assert_eq!((meshes[0], game.sizes(poles[0])), (meshes[1], vec![2.0]));
    game.export("a.gltf", &street(json!({})));
    game.run_until(|game| glows(game) == [None, None]);
}
