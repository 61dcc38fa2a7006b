"""Components and custom properties as the `extras` of a file."""
