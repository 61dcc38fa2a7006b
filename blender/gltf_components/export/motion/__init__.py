"""Animations, skins and morph targets."""
