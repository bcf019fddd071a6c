"""From radiance to a finished photo."""
