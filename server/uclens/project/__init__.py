"""The files of a project: finding, reading and safely writing them."""
