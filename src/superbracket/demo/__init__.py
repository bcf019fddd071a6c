"""A drawn scene, a simulated camera, and the demonstration that uses both."""
