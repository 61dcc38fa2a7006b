"""Materials that glTF cannot hold, as textures that Cycles bakes.

In the artist's Blender:

    reads      what a material's nodes read: UVs, the mesh, the object's place
    surface    what they read of a mesh
    context    what they read of an object
    plan       what to bake for one use of a material, and how large
    bakes      the plans of a level as jobs, and their results as materials

In the second Blender:

    oven       bakes one plan
    canvas     the object that it bakes on
    channels   rewires a material so that it emits its colour, its roughness and so on
"""
