"""What makes a merge a measurement: a known response, dark and flat frames, units, and error bars."""
