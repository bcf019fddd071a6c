"""A dark, sharp shot and a bright, blurred one (Jia et al. 2004)."""
