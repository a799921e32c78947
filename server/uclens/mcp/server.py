"""Serves the tools over standard input and output."""

import inspect
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

from uclens import __version__
from uclens.mcp.tools import Tools

_INSTRUCTIONS = (
    "uclens turns requirements documents into Gherkin features, and traces them to test results. "
    "You write the scenarios; uclens checks, numbers and files them. Start with `request`."
)


def create_server(root: Path) -> MCPServer:
    server = MCPServer("uclens", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    tools = Tools(root)
    for tool in tools.reading + tools.writing:
        # Each that writes may replace or remove. A host runs one that only adds without asking.
        writes = tool in tools.writing
        hints = ToolAnnotations(read_only_hint=not writes, destructive_hint=writes, open_world_hint=False)
        # A text result would otherwise be sent twice.
        server.add_tool(tool, description=inspect.getdoc(tool), annotations=hints, structured_output=False)
    return server


def serve() -> int:
    """The project is the working folder."""
    create_server(Path.cwd()).run("stdio")
    return 0
