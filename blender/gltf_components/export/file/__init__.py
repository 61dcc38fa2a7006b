"""The glTF file: its JSON, its binary data, and the disk."""
