"""The artist's commands for prefabs, apart from their menus and buttons.

apply        Apply, with `alterations` and `originals`
assets       the Asset Browser's list, with `thumbnails`
files        finding, placing and relinking prefabs, and finding their sources
make         Make Prefab, with `users` and `crossings`
in_place     Edit Prefab and Back, with `trail`
unpack       Unpack, and what Blender's Make Instances Real does to a holder
"""
