"""The model of the camera, from the photos alone."""
