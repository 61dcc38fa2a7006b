"""Types from the manifest and the values that they describe. Nothing here needs Blender."""
