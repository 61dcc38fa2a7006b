"""Materials as artists build them. Each function makes one object, about 2 m across."""

import bpy
import numpy as np
from harness import new_cube, new_object
from ingredients import (
    geometry_nodes,
    instance_of,
    new_ball,
    new_collection,
    new_material,
    new_road,
    shader,
)

BAKED, KEPT = [], []


def baked(function):
    BAKED.append(function)
    return function


def kept(function):
    KEPT.append(function)
    return function


def new_plane(name, repeats=1, half=1):
    mesh = bpy.data.meshes.new(name)
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    mesh.from_pydata([(*(2 * corner - 1) * half, 0) for corner in square], [], [range(4)])
    mesh.uv_layers.new().data.foreach_set("uv", (square * repeats).ravel())
    return new_object(name, mesh)


def new_block(name):
    """It has no UV map, and shows three faces from above."""
    obj = new_cube(name)
    obj.scale, obj.rotation_euler = (0.6, 0.6, 0.6), (0.6, 0.5, 0)
    return obj


def paint(obj):
    """Give an object a material of its name, and return the Principled BSDF."""
    obj.data.materials.append(material := new_material(obj.name))
    return shader(material)


def feed(target, **inputs):
    """Each input is a value, an output, or a node whose first output is meant."""
    for name, value in inputs.items():
        socket = target.inputs[int(name[1:]) if name[0] == "_" else name.replace("_", " ")]
        if isinstance(value, bpy.types.Node):
            value = next(output for output in value.outputs if output.enabled)
        if isinstance(value, bpy.types.NodeSocket):
            target.id_data.links.new(value, socket)
        else:
            socket.default_value = value
    return target


def node(near, kind, **inputs):
    """A new node in the tree of another. A name in lower case is a setting."""
    made = near.id_data.nodes.new(f"ShaderNode{kind}")
    for name in [name for name in inputs if name[0].islower()]:
        setattr(made, name, inputs.pop(name))
    return feed(made, **inputs)


def surface(bsdf, source):
    feed(bsdf.id_data.nodes["Material Output"], Surface=source)


def picture(name, pixel, space="sRGB", size=32, file_format="PNG"):
    """An image beside the .blend, whose colour and alpha are a function of u and v."""
    v, u = (np.indices((size, size)) + 0.5) / size
    values = np.dstack(np.broadcast_arrays(*(*pixel(u, v), 1)[:4], u)[:4])
    made = bpy.data.images.new(name, size, size, alpha=True)
    made.pixels.foreach_set(values.astype("f").ravel())
    made.filepath_raw = path = bpy.path.abspath(f"//{name}.{file_format.lower()}")
    made.file_format = file_format
    made.save()
    bpy.data.images.remove(made)
    image = bpy.data.images.load(path)
    image.colorspace_settings.name = space
    return image


def wave(x):
    return 0.5 + 0.5 * np.sin(x * 2 * np.pi)


def tiles(near, **inputs):
    image = picture("tiles", lambda u, v: (wave(u), 0.3, wave(v)))
    return node(near, "TexImage", image=image, **inputs)


def heights(near, **inputs):
    image = picture("heights", lambda u, v: [(wave(u) + wave(v + 0.2)) / 2] * 3, "Non-Color")
    return node(near, "TexImage", image=image, **inputs)


def slopes(near, **inputs):
    image = picture("slopes", lambda u, v: (0.2 + 0.6 * wave(u), 0.7, 0.9), "Non-Color")
    return node(near, "NormalMap", Color=node(near, "TexImage", image=image, **inputs))


def coordinates(near, output, **settings):
    return node(near, "TexCoord", **settings).outputs[output]


def mapped(near, source="UV", **inputs):
    return node(near, "Mapping", Vector=coordinates(near, source), **inputs)


def noise(near, **inputs):
    """Broad, with strong colours."""
    made = node(near, "TexNoise", **{"Scale": 1.5, "Detail": 0, **inputs}).outputs["Color"]
    return node(near, "BrightContrast", Color=made, Contrast=2)


def glow(bsdf, color, strength):
    name = "Emission_Color" if bpy.app.version >= (4, 0) else "Emission"
    feed(bsdf, **{name: color}, Emission_Strength=strength)


@kept
def plain_color(name):
    glow(feed(paint(new_ball(name)), Base_Color=(0.1, 0.5, 0.2, 1)), (0.1, 0, 0, 1), 2)


@kept
def mapped_texture(name):
    bsdf = paint(new_plane(name))
    # Two nodes, which differ only in what an image ignores.
    first, second = (mapped(bsdf, Scale=(2, 1, depth)) for depth in (1, 2))
    feed(bsdf, Base_Color=tiles(bsdf, Vector=first), Normal=slopes(bsdf, Vector=second))
    node(bsdf, "TexNoise")


@kept
def texture_without_uvs(name):
    bsdf = paint(new_block(name))
    feed(bsdf, Base_Color=tiles(bsdf))


@kept
def glowing_sign(name):
    bsdf = paint(new_plane(name))
    surface(bsdf, node(bsdf, "Emission", Color=tiles(bsdf), Strength=0.5))


@kept
def unlit(name):
    bsdf = paint(new_plane(name))
    surface(bsdf, tiles(bsdf))


@kept
def tinted_by_vertices(name):
    bsdf = paint(obj := new_plane(name))
    colors = obj.data.color_attributes.new("Tint", "FLOAT_COLOR", "POINT")
    colors.data.foreach_set("color", [1, 0, 0, 1] * 2 + [1] * 8)
    obj.data.color_attributes.render_color_index = 0
    tint = node(bsdf, "VertexColor", layer_name="Tint")
    mix = node(bsdf, "Mix", data_type="RGBA", blend_type="MULTIPLY", _0=1, _6=tiles(bsdf), _7=tint)
    feed(bsdf, Base_Color=mix)


@kept
def webp(name):
    bsdf = paint(new_plane(name))
    image = picture("poster", lambda u, v: (u, v, 0), file_format="WEBP")
    feed(bsdf, Base_Color=node(bsdf, "TexImage", image=image))


@baked
def noise_without_uvs(name):
    bsdf = paint(new_block(name))
    feed(bsdf, Base_Color=noise(bsdf))


@baked
def noise_on_a_modified_mesh(name):
    bsdf = paint(obj := new_ball(name, 16))
    obj.modifiers.new("Twist", "SIMPLE_DEFORM").angle = 2
    feed(bsdf, Base_Color=noise(bsdf))


@baked
def noise_on_a_longer_mesh(name):
    bsdf = paint(obj := new_plane(name, half=0.5))
    obj.modifiers.new("Twice", "ARRAY").relative_offset_displace = (0.5, 1, 0)
    feed(bsdf, Base_Color=noise(bsdf))


@baked
def noise_on_a_curve(name):
    bsdf = paint(new_road(name, ((-0.7, -0.5, 0), (0, 0.5, 0), (0.7, 0, 0.3)), 0.4))
    feed(bsdf, Base_Color=noise(bsdf))


@baked
def noise_on_text(name):
    (text := bpy.data.curves.new(name, "FONT")).body = "H"
    text.size, text.offset, text.align_x, text.align_y = 2, 0.1, "CENTER", "CENTER"
    bsdf = paint(new_object(name, text))
    feed(bsdf, Base_Color=noise(bsdf))


@baked
def noise_under_geometry_nodes(name):
    bsdf = paint(obj := new_ball(name))
    link, start, end, move = geometry_nodes(obj, "Transform")
    move.inputs["Rotation"].default_value = (1, 2, 0)
    link(start.outputs[0], move.inputs[0])
    link(move.outputs[0], end.inputs[0])
    feed(bsdf, Base_Color=noise(bsdf))


@baked
def noise_on_a_subdivided_cube(name):
    bsdf = paint(obj := new_cube(name))
    obj.modifiers.new("Round", "SUBSURF").render_levels = 1
    feed(bsdf, Base_Color=noise(bsdf))


@baked
def noise_on_uvs(name):
    bsdf = paint(new_plane(name, 1.6))
    feed(bsdf, Base_Color=noise(bsdf, Vector=coordinates(bsdf, "UV")))


@baked
def masked_textures(name):
    bsdf = paint(new_plane(name))
    fine = tiles(bsdf, Vector=mapped(bsdf, Scale=(2, 2, 2)))
    mix = node(bsdf, "MixRGB", _0=heights(bsdf), _1=fine, _2=(0, 0.6, 0, 1))
    feed(bsdf, Base_Color=mix)


@baked
def turned_hue_and_normal_map(name):
    bsdf = paint(new_plane(name, 2))
    turned = mapped(bsdf, Scale=(0.7, -0.7, 1), Rotation=(0, 0, 0.6), Location=(0.2, 0, 0))
    color = node(bsdf, "HueSaturation", Hue=0.8, Color=tiles(bsdf, Vector=turned))
    feed(bsdf, Base_Color=color, Normal=slopes(bsdf, Vector=turned))


@baked
def finer_normal_map(name):
    bsdf = paint(new_plane(name))
    feed(bsdf, Base_Color=tiles(bsdf), Normal=slopes(bsdf, Vector=mapped(bsdf, Scale=(2, 2, 2))))


@baked
def mapped_glow(name):
    bsdf = paint(new_plane(name))
    glow(bsdf, tiles(bsdf, Vector=mapped(bsdf, Scale=(2, 1, 1))), 0.5)


@baked
def third_uv_map(name):
    bsdf = paint(plane := new_plane(name))
    _, third = (plane.data.uv_layers.new(name=each) for each in ("Second", "Third"))
    third.data.foreach_set("uv", (0, 0, 0, 2, 1, 2, 1, 0))
    feed(bsdf, Base_Color=tiles(bsdf, Vector=node(bsdf, "UVMap", uv_map="Third")))


@baked
def diffuse(name):
    bsdf = paint(new_ball(name))
    surface(bsdf, node(bsdf, "BsdfDiffuse", Color=(0.7, 0.05, 0.05, 1)))


@baked
def box_projection(name):
    bsdf = paint(new_block(name))
    feed(
        bsdf,
        Base_Color=tiles(bsdf, projection="BOX", Vector=mapped(bsdf, "Object", Scale=[0.5] * 3)),
    )


@baked
def attribute_of_faces(name):
    bsdf = paint(obj := new_block(name))
    link, start, end, store, normal = geometry_nodes(obj, "StoreNamedAttribute", "InputNormal")
    store.data_type, store.domain = "FLOAT_COLOR", "FACE"
    store.inputs["Name"].default_value = "Tint"
    link(normal.outputs[0], next(each for each in store.inputs if each.type == "RGBA"))
    link(start.outputs[0], store.inputs[0])
    link(store.outputs[0], end.inputs[0])
    feed(bsdf, Base_Color=node(bsdf, "Attribute", attribute_name="Tint"))


@baked
def vertex_color_as_mask(name):
    bsdf = paint(obj := new_plane(name, 2))
    mask = obj.data.color_attributes.new("Mask", "BYTE_COLOR", "CORNER")
    mask.data.foreach_set("color", [0] * 8 + [1] * 8)
    obj.data.color_attributes.render_color_index = 0
    mix = node(bsdf, "MixRGB", _0=node(bsdf, "VertexColor"), _1=tiles(bsdf), _2=(0, 1, 0, 1))
    feed(bsdf, Base_Color=mix)


@baked
def bump(name):
    bsdf = paint(obj := new_plane(name, 2, half=2))
    obj.scale = (0.5, 0.5, 0.5)
    feed(bsdf, Normal=node(bsdf, "Bump", Height=heights(bsdf), Distance=0.3))


@baked
def bump_on_a_ball(name):
    bsdf = paint(new_ball(name, 16))
    feed(bsdf, Normal=node(bsdf, "Bump", Height=noise(bsdf), Distance=0.3))


@baked
def displacement(name):
    bsdf = paint(new_plane(name))
    raised = node(bsdf, "Displacement", Height=heights(bsdf), Scale=0.4)
    feed(bsdf.id_data.nodes["Material Output"], Displacement=raised)


@baked
def metal_and_paint(name):
    bsdf = feed(paint(new_ball(name, 16)), Base_Color=(0.1, 0.2, 0.8, 1), Roughness=0.9)
    metal = node(bsdf, "BsdfPrincipled", Base_Color=(0.9, 0.6, 0.2, 1), Metallic=1, Roughness=0.4)
    stripe = node(bsdf, "Math", operation="GREATER_THAN", _0=noise(bsdf), _1=0.5)
    surface(bsdf, node(bsdf, "MixShader", _0=stripe, _1=bsdf, _2=metal))


@baked
def holes(name):
    bsdf = feed(paint(new_plane(name)), Base_Color=(0.1, 0.8, 0.1, 1))
    mask = node(bsdf, "TexChecker", Vector=coordinates(bsdf, "UV"), Scale=2).outputs[1]
    surface(bsdf, node(bsdf, "MixShader", _0=mask, _1=bsdf, _2=node(bsdf, "BsdfTransparent")))


@baked
def fading_glow(name):
    bsdf = paint(new_plane(name))
    feed(bsdf, Alpha=heights(bsdf), Base_Color=(0.2, 0, 0, 1))
    glow(bsdf, noise(bsdf), 1.5)


@baked
def group_and_muted_node(name):
    bsdf = paint(new_plane(name))
    group = bpy.data.node_groups.new(name, "ShaderNodeTree")
    for way, kind in (("INPUT", "Color"), ("OUTPUT", "Shader")):
        if bpy.app.version < (4, 0):
            getattr(group, f"{way.lower()}s").new(f"NodeSocket{kind}", kind)
        else:
            group.interface.new_socket(kind, in_out=way, socket_type=f"NodeSocket{kind}")
    start, end = map(group.nodes.new, ("NodeGroupInput", "NodeGroupOutput"))
    feed(end, _0=node(end, "BsdfPrincipled", Base_Color=start.outputs[0]))
    muted = node(bsdf, "Invert", Color=tiles(bsdf), mute=True)
    surface(bsdf, node(bsdf, "Group", node_tree=group, _0=muted))


@baked
def color_space_of_data(name):
    bsdf = paint(new_plane(name))
    feed(bsdf, Base_Color=heights(bsdf))


@baked
def two_slots(name):
    bsdf = paint(obj := new_ball(name, 16))
    obj.data.materials.append(new_material("Red", (1, 0, 0, 1)))
    obj.data.polygons.foreach_set("material_index", [f.center.x > 0 for f in obj.data.polygons])
    obj.data.uv_layers[0].data.foreach_set("uv", np.zeros(2 * len(obj.data.loops)))
    feed(bsdf, Base_Color=noise(bsdf))


def _twins(name):
    bsdf = paint(first := new_plane(name, half=0.5))
    second = new_object(f"{name} twin", first.data, parent=first)
    second.location, second.rotation_euler.z, second.scale.x = (0.5, 0.6, 0.2), 1, -0.8
    return bsdf, first, second


@baked
def world_position(name):
    bsdf, _, _ = _twins(name)
    feed(bsdf, Base_Color=noise(bsdf, Vector=node(bsdf, "NewGeometry").outputs["Position"]))


@baked
def random_of_each_object(name):
    bsdf, _, _ = _twins(name)
    random = node(bsdf, "ObjectInfo").outputs["Random"]
    feed(bsdf, Base_Color=node(bsdf, "HueSaturation", Hue=random, Color=(0.8, 0, 0, 1)))


@baked
def random_of_each_instance(name):
    bsdf = paint(obj := new_plane(name, half=0.4))
    new_collection(name).objects.link(tile := new_object(f"{name} tile", obj.data))
    bpy.context.scene.collection.objects.unlink(tile)
    for side in (-0.6, 0.6):
        instance_of(tile.users_collection[0], "Copy", parent=obj).location = (side, side, 0.1)
    random = node(bsdf, "ObjectInfo").outputs["Random"]
    feed(bsdf, Base_Color=node(bsdf, "HueSaturation", Hue=random, Color=(0.8, 0, 0, 1)))


@baked
def color_and_property_of_each_object(name):
    bsdf, first, second = _twins(name)
    first.color, second["tint"] = (0, 0.8, 0, 1), (0.5, 0.0, 0.9)
    second.color = (0, 0, 0, 1)
    tint = node(bsdf, "Attribute", attribute_type="OBJECT", attribute_name="tint")
    color = node(bsdf, "ObjectInfo").outputs["Color"]
    feed(bsdf, Base_Color=node(bsdf, "MixRGB", blend_type="ADD", _0=1, _1=tint, _2=color))


@baked
def space_of_another_object(name):
    bsdf = paint(obj := new_plane(name))
    (empty := new_object(f"{name} projector", parent=obj)).rotation_euler.z = 1
    feed(bsdf, Base_Color=noise(bsdf, Vector=coordinates(bsdf, "Object", object=empty)))
