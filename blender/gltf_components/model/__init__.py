"""What a level means to the game, without bpy.

    schema, values, place   the manifest's types, and the values that they describe
    gltf                    a file
    layers                  which of the tables that reach a node wins
    parts                   the overrides of a part's transform, visibility and materials
    prefabs, library        a prefab as one holder has it, with overrides applied
    references              which node a name means

The last four follow the loader's rules. The export's checks, the previews, the overlays and the
panels all ask them, and `tests/test_model.py` holds them to the loader.
"""
