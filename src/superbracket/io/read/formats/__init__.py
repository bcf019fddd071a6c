"""One module for each kind of file. Each has `header(path) -> Header`, which also knows how to decode the file."""
