"""The MCP server and its tools. A model reads the tools' docstrings, so those are not translated.

No tool runs a shell command or calls a model. Only `get_request`, and a `reply` that asks for a repair,
return a PRD's text. An orchestrating agent that leaves those calls to sub-agents thus keeps the PRD out of
its context.
"""

import inspect
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from uclens import __version__
from uclens.agents.external import ExternalRequest, Handle, read_handle
from uclens.agents.frontend import Frontend, Memory
from uclens.agents.llm.provider import DEFAULT_MODEL
from uclens.base.errors import Declined, InputError
from uclens.commands.generate_bdd import BddOptions
from uclens.commands.link import LinkOptions, request_links
from uclens.commands.plan import plan
from uclens.commands.reply import reply, request_of, request_reviews, request_scenarios
from uclens.commands.results import record_results
from uclens.report.check import check
from uclens.report.model import trace
from uclens.workspace.files import absolute, leads_outside, outside_the_project
from uclens.workspace.workspace import Workspace

Platform = Literal["web", "app", "system", "webview", "app-ios", "app-android"]
_INSTRUCTIONS = (
    "uclens turns requirements documents into Gherkin features, and traces them to test results. "
    "You write the scenarios; uclens checks, numbers and files them. Start with `request`."
)


class Host(Frontend):
    """The frontend and workspace for one call of a tool, so that each call sees the files as they are."""

    def __init__(self, root: Path) -> None:
        self.root = self.folder = root
        self.memory = Memory()
        self.workspace = Workspace([root], fence=root)

    def inside(self, name: str) -> Path:
        """Resolve a path that a model gave, links and all, and refuse it if it leads out of the project."""
        if leads_outside(path := absolute(self.root / name), self.root):
            raise outside_the_project(name)
        return path


class Tools:
    """The tools for assistants. Each takes paths from the project's root, and gives JSON or a request."""

    def __init__(self, root: Path) -> None:
        self._root = root

    @property
    def reading(self) -> list[Callable[..., Any]]:
        return [self.plan, self.get_request, self.check, self.trace]

    @property
    def writing(self) -> list[Callable[..., Any]]:
        return [self.request, self.reply, self.results]

    @contextmanager
    def _call(self) -> Iterator[Host]:
        """Yield a new `Host` for one tool call, and turn `InputError` and `Declined` into `ToolError`.

        The MCP SDK hides the message of any other exception from the model.
        """
        try:
            yield Host(self._root)
        except (InputError, Declined) as error:
            raise ToolError(str(error)) from None

    async def plan(self, path: str, platform: Platform | None = None) -> str:
        """List the use cases of one requirements document, with the ids of their criteria and rules."""
        with self._call() as host:
            made = plan(host.workspace, host.inside(path), [], platform).as_json(DEFAULT_MODEL)
            return _json({key: value for key, value in made.items() if key not in ("payloads", "estimate")})

    async def request(
        self,
        path: str = ".",
        command: Literal["generate-bdd", "review", "link"] = "generate-bdd",
        use_cases: list[str] | None = None,
        platform: Platform | None = None,
        force: bool = False,
    ) -> str:
        """Start here to write BDD scenarios, to review a document, or to link existing tests to requirements.

        `path` is a document or a folder. Gives a handle for each piece of work that is needed, and none for a
        use case that is up to date. Give each handle to a sub-agent of its own, or work through them one by
        one: `get_request`, then `reply`. If `more` is true, call this again once all are answered. `force`
        rewrites every scenario that no person has edited; use it only when asked to.

        `link` needs a run of the tests: `uclens test` in a terminal, or `results`. Show the person the links
        that you found before you hand them in.
        """
        with self._call() as host:
            paths = [host.inside(path)]
            if command == "review":
                run = request_reviews(host.workspace, paths, host)
            elif command == "link":
                linking = LinkOptions(use_cases or (), platform, force=force)
                run = await request_links(host.workspace, paths, linking, host)
            else:
                options = BddOptions(use_cases or (), platform, force=force)
                run = await request_scenarios(host.workspace, paths, options, host)
            handles = [{"handle": str(item.handle), "uc_ids": item.uc_ids} for item in run.handouts]
            return _json(run.as_json() | {"requests": handles})

    async def get_request(self, handle: str) -> str:
        """Get the instructions, the material and the JSON schema of a handle. Answer with `reply`."""
        with self._call() as host:
            found = await request_of(host.workspace, host.root, self._handle(host, handle), host)
            return _to_be_answered(found) if found else "This use case is up to date. There is nothing to do."

    async def reply(self, handle: str, answer: str | dict[str, Any]) -> str:
        """Hand in the JSON that a request asks for. uclens checks it, and writes the files.

        If a further request follows the result, nothing was written: answer that one, with its own handle.
        Never write or edit a feature or a ledger yourself.
        """
        with self._call() as host:
            text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
            run = await reply(host.workspace, host.root, self._handle(host, handle), text, host)
            result = run.as_json() | {"requests": [{"handle": str(item.handle)} for item in run.handouts]}
            return "\n\n".join([_json(result), *map(_to_be_answered, run.handouts)])

    async def check(self, path: str = ".") -> str:
        """List what is wrong under a path: broken ids, gaps in coverage, features that are out of date."""
        with self._call() as host:
            return _json([finding.as_json() for finding in check(host.workspace, [host.inside(path)])])

    async def trace(self, path: str = ".") -> str:
        """Give the verdict on each requirement and scenario. Only `passing` means that a test passed."""
        with self._call() as host:
            return _json({"prds": [prd.as_json() for prd in trace(host.workspace, [host.inside(path)])]})

    async def results(self, reports: list[str], platform: Platform | None = None, rerun: bool = False) -> str:
        """Record the results in a runner's reports: JUnit XML, Cucumber JSON or Messages, behave's JSON.

        Record them before you change the code again. With `rerun`, they replace earlier runs of their tests.
        """
        with self._call() as host:
            near = host.workspace.of_folder(host.root)
            recording = await record_results(
                host.workspace, list(map(host.inside, reports)), platform, near, host, rerun=rerun
            )
            return _json(recording.as_json())

    def _handle(self, host: Host, text: str) -> Handle:
        handle = read_handle(text)
        host.inside(handle.path)
        return handle


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _to_be_answered(handout: ExternalRequest) -> str:
    closing = f"Call `reply` with the handle {handout.handle}, and with your JSON as `answer`."
    return f"{handout.request.as_one_text()}\n\n{closing}"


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
    """Serve the tools over standard input and output, with the working folder as the project."""
    create_server(Path.cwd()).run("stdio")
    return 0
