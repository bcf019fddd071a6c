"""A whole card at once. `find_sets` tells which photos belong together; `running.run` finishes each set.

Grouping loads no solver, so that a dry run starts quickly.
"""

from .sets import PhotoSet, Survey, find_sets, survey_folder

__all__ = ["PhotoSet", "Survey", "find_sets", "survey_folder"]
