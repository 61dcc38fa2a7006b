"""Materials, lights and cameras."""
