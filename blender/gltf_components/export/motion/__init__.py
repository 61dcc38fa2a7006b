"""What moves, as clips that are sampled from Blender's evaluated scene.

actions     the actions that a data-block can play
causes      what makes a transform, a pose or a shape change with time
sandbox     evaluating a few objects by themselves
subjects    the parts of an object that can move
clips       sampling them, frame by frame
nodes       which clips each node gets
channels    the samples as glTF animations
losses      the warning for what changes and cannot be a clip
"""
