"""From a Blender scene to a glTF file with components.

Export Level and Live write the file themselves, and keep what they made for the next time:

    contents, stage           which objects are exported, and the state that they are read in
    geometry, shapes          meshes as vertex data
    objects, instances        objects as nodes
    fingerprint, stock        what Blender's exporter has to make again, and running it
    samples, rigs             what it makes: materials, lights, cameras, skins and animations
    tables                    components and custom properties as extras
    assets, document, files   the JSON, the binary data, and the disk
    builder                   the cache, which does all of this for what has changed

File > Export runs Blender's exporter on the whole scene, and `hook` adds the extras.
"""
