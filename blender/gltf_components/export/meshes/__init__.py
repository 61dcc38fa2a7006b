"""Blender's meshes as vertex data."""
