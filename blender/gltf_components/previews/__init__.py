"""Prefabs shown in the viewport, by data that is no part of the level."""

from .mark import is_preview

__all__ = ["is_preview"]
