"""From a Blender scene to a glTF file with components.

Export Level and Live write the file themselves, and keep what they made for the next time:

    level              the way in: checks the path, and keeps a builder for each scene
    prefab_scenes      the scenes that a level places, which are exported first
    builder            the cache, which does again only what has changed
    composition        a tree of nodes as the text of a file
    scene/             which objects are exported, the state that they are read in, their nodes
    meshes/            vertex data
    motion/            animations, skins and morph targets
    looks/             materials, lights and cameras
    extras/            components and custom properties
    file/              the JSON, the binary data, and the disk
    blender_exporter/  running Blender's exporter

File > Export runs Blender's exporter on the whole scene, and our hook adds the extras.
"""
