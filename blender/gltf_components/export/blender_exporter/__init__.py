"""Blender's own glTF exporter: running it, and adding components to what it writes."""
