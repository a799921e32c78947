"""What those agents may read and write."""
