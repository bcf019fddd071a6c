"""Turn a few flawed hand-held photos of one scene into one that the camera could not have taken."""
