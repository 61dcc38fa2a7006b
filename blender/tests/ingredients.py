"""The things that artists build scenes from."""

import bmesh
import bpy
import numpy as np
from harness import new_cube, new_object, select


def new_collection(name, parent=None):
    """With no parent, the collection is in no scene."""
    collection = bpy.data.collections.new(name)
    if parent:
        parent.children.link(collection)
    return collection


def instance_of(source, name, **options):
    obj = new_object(name, **options)
    obj.instance_type, obj.instance_collection = "COLLECTION", source
    return obj


def new_ball(name, segments=8, **options):
    """A smooth sphere with a UV map."""
    mesh, draft = bpy.data.meshes.new(name), bmesh.new()
    draft.loops.layers.uv.new("UVMap")
    bmesh.ops.create_uvsphere(
        draft, u_segments=segments, v_segments=segments // 2, radius=1, calc_uvs=True
    )
    draft.to_mesh(mesh)
    draft.free()
    mesh.polygons.foreach_set("use_smooth", [True] * len(mesh.polygons))
    return new_object(name, mesh, **options)


def new_wedged(name, **options):
    """A cube of triangles. Blender splits a bent quad anew in each pose, which no file can."""
    obj, draft = new_cube(name, **options), bmesh.new()
    draft.from_mesh(obj.data)
    bmesh.ops.triangulate(draft, faces=draft.faces)
    draft.to_mesh(obj.data)
    draft.free()
    return obj


def new_road(name, points=((0, 0, 0), (6, 3, 1), (12, 0, 0)), depth=0.5, **options):
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions, curve.bevel_depth, curve.bevel_resolution = "3D", depth, 0
    spline = curve.splines.new("BEZIER")
    spline.resolution_u = 3
    spline.bezier_points.add(len(points) - 1)
    for knot, point in zip(spline.bezier_points, points, strict=True):
        knot.co, knot.handle_left_type, knot.handle_right_type = point, "AUTO", "AUTO"
    return new_object(name, curve, **options)


def new_material(name, color=(0.8, 0.8, 0.8, 1)):
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    shader(material).inputs["Base Color"].default_value = color
    return material


def shader(material):
    return material.node_tree.nodes["Principled BSDF"]


def new_image(file, seed=0, size=8):
    """A picture of noise, saved and then loaded as an artist's would be."""
    image = bpy.data.images.new("Noise", size, size)
    image.pixels.foreach_set(np.random.RandomState(seed).rand(size * size * 4).astype("f"))
    image.filepath_raw = str(file)
    image.file_format = "JPEG" if file.suffix == ".jpg" else "PNG"
    image.save()
    bpy.data.images.remove(image)
    return bpy.data.images.load(str(file), check_existing=True)


def add_node(material, kind, to=None, output=0, **settings):
    """Add a shader node, and link one of its outputs to a socket or to the shader's named input."""
    node = material.node_tree.nodes.new(f"ShaderNode{kind}")
    for name, value in settings.items():
        setattr(node, name, value)
    if to is not None:
        socket = shader(material).inputs[to] if isinstance(to, str) else to
        material.node_tree.links.new(node.outputs[output], socket)
    return node


def geometry_nodes(obj, *kinds):
    """Returns the function that links two sockets, the input, the output and these nodes."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    if bpy.app.version < (4, 0):
        tree.inputs.new("NodeSocketGeometry", "Geometry")
        tree.outputs.new("NodeSocketGeometry", "Geometry")
    else:
        for way in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    names = ("NodeGroupInput", "NodeGroupOutput", *(f"GeometryNode{kind}" for kind in kinds))
    nodes = list(map(tree.nodes.new, names))
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return tree.links.new, *nodes


def scatter(field, source, as_instance=True, keep=True):
    """Put an object or a collection on each vertex, with geometry nodes."""
    is_object = isinstance(source, bpy.types.Object)
    kinds = ("InstanceOnPoints", "ObjectInfo" if is_object else "CollectionInfo", "JoinGeometry")
    link, start, end, points, info, both = geometry_nodes(field, *kinds)
    info.inputs[0].default_value = source
    if is_object:
        info.inputs["As Instance"].default_value = as_instance
    link(start.outputs[0], points.inputs["Points"])
    link(info.outputs["Geometry" if is_object else 0], points.inputs["Instance"])
    link(points.outputs[0], both.inputs[0])
    if keep:
        link(start.outputs[0], both.inputs[0])
    link(both.outputs[0], end.inputs[0])
    return points


def add_particles(emitter, source, count=3):
    emitter.modifiers.new("Hair", "PARTICLE_SYSTEM")
    settings = emitter.particle_systems[-1].settings
    settings.type, settings.count, settings.render_type = "HAIR", count, "OBJECT"
    settings.instance_object = source


def new_rig(name, collection=None):
    """An armature with the bones Root and Arm. Only one in the view layer can be edited."""
    rig = new_object(name, bpy.data.armatures.new(name))
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    root, arm = map(rig.data.edit_bones.new, ("Root", "Arm"))
    root.tail, arm.head, arm.tail, arm.parent = (0, 0, 1), (0, 0, 1), (0, 1, 2), root
    bpy.ops.object.mode_set(mode="OBJECT")
    if collection and collection != bpy.context.scene.collection:
        collection.objects.link(rig)
        bpy.context.scene.collection.objects.unlink(rig)
    return rig


def new_skinned(name, rig, unweighted=0, **options):
    body = new_wedged(name, parent=rig, **options)
    body.vertex_groups.new(name="Root").add(range(unweighted, 6), 0.75, "REPLACE")
    body.vertex_groups.new(name="Arm").add(range(4, 8), 0.25, "REPLACE")
    body.modifiers.new("Skin", "ARMATURE").object = rig
    return body


def add_shape_key(obj, name="Tall", value=0.5):
    if not obj.data.shape_keys:
        obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name=name, from_mix=False)
    key.data[1].co.z += 2
    key.value = value
    return key


def animate(struct, name, *keys):
    """Each key is a frame and a value."""
    for frame, value in keys:
        setattr(struct, name, value)
        struct.keyframe_insert(name, frame=frame)


def take_action(owner, name):
    """Name the active action and take it off its owner. The file keeps it."""
    action, owner.animation_data.action = owner.animation_data.action, None
    action.name, action.use_fake_user = name, True
    return action


def push_down(owner, action):
    """A new NLA track with one strip."""
    track = owner.animation_data.nla_tracks.new()
    track.strips.new(action.name, int(action.frame_range[0]), action)
    return track


def drive(struct, name, index, expression, source=None, path=""):
    """In the expression, `x` is the property of `source` at `path`."""
    driver = struct.driver_add(name, index).driver
    driver.expression = expression
    if source:
        variable = driver.variables.new()
        variable.name, target = "x", variable.targets[0]
        target.id_type = source.bl_rna.name.upper()
        target.id, target.data_path = source, path
