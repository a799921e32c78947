"""The blind trial of the scenario prompt. See docs/quality.md."""
