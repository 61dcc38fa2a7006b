"""Reading the scene: which objects a level has, in which state, and as which nodes."""
