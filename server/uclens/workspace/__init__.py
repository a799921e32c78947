"""Files and buffers, settings, git and safe writes, and the memoised queries over them."""
