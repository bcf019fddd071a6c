"""Files in and out: the only place that imports codecs."""
