"""The only code that imports the Anthropic SDK."""
