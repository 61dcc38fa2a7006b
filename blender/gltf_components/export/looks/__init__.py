"""Materials, lights, cameras and the world.

Materials:

    materials   the way in: each mesh's primitives with their materials
    study       whether a material is baked, by the `patterns` that glTF holds
    samples     those that are not, from Blender's exporter
    baking/     those that are
    primitives  other UVs for a primitive, or a UDIM tile of it

`lighting` is the way in for the rest. Both read nodes with `graph`, and give Cycles' work to the
`baker`, whose `worker` is a second Blender.
"""
