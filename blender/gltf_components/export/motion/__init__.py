"""What moves, as clips that are sampled from Blender's evaluated scene.

actions     the actions that a data-block can play
causes      what makes a transform, a pose or a shape change with time
sandbox     evaluating a few objects by themselves
clips       sampling them, frame by frame
channels    the samples as glTF animations
losses      the warning for what changes and cannot be a clip
"""
