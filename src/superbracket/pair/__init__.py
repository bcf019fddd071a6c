"""A dark, sharp shot and a bright, blurred one: Jia et al.'s colour mapping, and our fusion through the shake."""

from .recognise import is_blurred_pair

__all__ = ["is_blurred_pair"]
