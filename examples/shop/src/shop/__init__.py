"""The service behind Paper Lantern Books."""
