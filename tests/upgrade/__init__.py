"""What earlier releases stored, opened with today's code."""
