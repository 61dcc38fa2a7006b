"""The artist's commands for prefabs, apart from their menus and buttons.

assets       the Asset Browser's list, with `thumbnails`
files        finding, placing and relinking prefabs, and finding their sources
make         Make Prefab, with `users` and `crossings`
in_place     Edit Prefab and Back, with `trail`
unpack       what Blender's Make Instances Real does to a holder
"""
