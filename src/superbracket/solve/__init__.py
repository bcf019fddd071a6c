"""The estimate of the scene, given the model."""
