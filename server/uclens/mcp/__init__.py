"""The server for assistants, over the Model Context Protocol. Only it imports `mcp`."""
