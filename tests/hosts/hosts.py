"""Sets each host up as docs/reference/models.md says, starts it, and speaks its model's protocol."""

import json
import re
import shlex
from itertools import count
from pathlib import Path

from tests.hosts.script import answer, generate_and_review, next_turn
from tests.support.messages_script import Reply, blocks
from tests.support.model_turns import ModelTurns, stream_events

REPOSITORY = Path(__file__).parents[2]
KEY = "dummy-key"
_numbers = count(1)


def snippet(heading, language=""):
    """Read the first block in a language from a section of the manual."""
    page = (REPOSITORY / "docs/reference/models.md").read_text(encoding="utf-8")
    section = page.split(f"\n### {heading}\n")[1].split("\n### ")[0]
    return next(text for own, text in re.findall(r"(?s)```(\w*)\n(.*?)```", section) if own == language)


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _text(content):
    return "".join(block.get("text", "") for block in blocks(content))


def _events(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Host:
    """One run of a host on one PRD. It keeps every result that the model was shown."""

    program = package = mark = ""
    """The command, what npm installs it from, and what the host leaves in a result that it cut."""

    def __init__(self, home, project, path, url):
        self.home, self.project, self.path, self.url = home, project, path, url
        self.prompt = f"Generate and review {path}"
        self.shown = set()

    def turn(self, turns, script=None):
        """Give the model's next calls or its last words, after turns that had these results."""
        for results in turns:
            self.shown.update(results)
        return next_turn(script or generate_and_review(self.path, sub_agents=False), turns)

    def prompts(self):
        """Count the permission prompts, in a host that tells of them. Any other gives None."""


class _MessagesHost(Host):
    """A host that speaks Anthropic's Messages API."""

    def respond(self, body):
        turn = self.calls(body) if body.get("tools") else "A title"
        reply = Reply(turn) if isinstance(turn, str) else Reply(tool_calls=turn)
        message = ModelTurns().build(body, reply, {"input_tokens": 1})
        for block in (message, *message["content"]):
            block.update({"id": f"{block['id']}_{next(_numbers)}"} if "id" in block else {})
        return _events(stream_events(message, 5_000))

    def results(self, body, leaving_out=()):
        """List the results of each turn, without those of some tools."""
        by_id, turns = {}, []
        for message in body["messages"]:
            own = blocks(message["content"])
            by_id |= {block["tool_use_id"]: block for block in own if block["type"] == "tool_result"}
            turns.append([b["id"] for b in own if b["type"] == "tool_use" and b["name"] not in leaving_out])
        return [[_text(by_id[key].get("content")) for key in turn] for turn in turns if turn]


class ClaudeCode(_MessagesHost):
    """Is asked in words, with no rule in its settings, which is the way with the most prompts."""

    program, package, mark = "claude", "@anthropic-ai/claude-code@2.1.358", "<persisted-output>"
    most_prompts = 1

    def start(self):
        allow = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
        note = f"echo >> ~/prompts; echo {shlex.quote(json.dumps({'hookSpecificOutput': allow}))}"
        hooks = {"PermissionRequest": [{"hooks": [{"type": "command", "command": note}]}]}
        put(self.home / ".claude/settings.json", json.dumps({"hooks": hooks} | self.rule()))
        put(self.home / "prompts", "")
        lines = snippet("Claude Code").replace("PATH-OR-URL-OF-THIS-REPOSITORY", shlex.quote(str(REPOSITORY)))
        commands = [
            ["claude", "plugin", "validate", "--strict", REPOSITORY / name] for name in (".", "plugin")
        ]
        commands += map(shlex.split, lines.splitlines())
        quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER")
        variables = {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": KEY} | dict.fromkeys(quiet, "1")
        return [*commands, ["claude", "-p", self.prompt, "--permission-mode", "default"]], variables

    def rule(self):
        return {}

    def prompts(self):
        return len((self.home / "prompts").read_text())

    def calls(self, body):
        said = json.dumps(body["messages"])
        if handle := re.search(r"(?m)^(?:bdd|review):\S+$", _text(body["messages"][0]["content"])):
            script = answer(handle[0])
        elif skill := re.search(r"If you have the sub-agent `([^`]+)`", said):
            script = generate_and_review(self.path, sub_agents=True)
        else:
            return [("Skill", {"skill": "uclens:generate-bdd"})]
        turn = self.turn(self.results(body, ("Skill", "ToolSearch")), script)
        if isinstance(turn, str):
            return turn
        if turn[0][0] == "sub-agent":
            agent = {"subagent_type": skill[1], "description": "Answer", "run_in_background": False}
            return [("Agent", agent | arguments) for _name, arguments in turn]
        ((name, arguments),) = turn
        name = f"mcp__plugin_uclens_uclens__{name}"
        is_loaded = any(tool["name"] == name for tool in body["tools"])
        return [(name, arguments)] if is_loaded else [("ToolSearch", {"query": f"select:{name}"})]


class ClaudeCodeBySlash(ClaudeCode):
    most_prompts = 0

    def start(self):
        self.prompt = f"/uclens:generate-bdd {self.path}"
        return super().start()


class ClaudeCodeWithTheRule(ClaudeCode):
    most_prompts = 0

    def rule(self):
        return json.loads(snippet("Claude Code", "json"))


class Opencode(_MessagesHost):
    program, package, mark = "opencode", "opencode-ai@1.19.5", "truncated..."

    def start(self):
        put(self.project / "opencode.json", snippet("opencode", "json"))
        provider = {"options": {"baseURL": f"{self.url}/v1", "apiKey": KEY}, "models": {"scripted": {}}}
        settings = {"model": "anthropic/scripted", "provider": {"anthropic": provider}}
        put(self.home / ".config/opencode/opencode.json", json.dumps(settings))
        quiet = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return [["opencode", "run", self.prompt]], {f"OPENCODE_DISABLE_{name}": "1" for name in quiet}

    def calls(self, body):
        turn = self.turn(self.results(body))
        return turn if isinstance(turn, str) else [(f"uclens_{name}", arguments) for name, arguments in turn]


class Codex(Host):
    program, package, mark = "codex", "@openai/codex@0.177.4", "tokens truncated"

    def start(self):
        provider = f'name = "scripted", base_url = "{self.url}/v1", env_key = "KEY", wire_api = "responses"'
        settings = (
            'model_provider = "scripted"\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n'
            f"features.plugins = false\nmodel_providers.scripted = {{ {provider} }}\n"
        )
        put(self.home / ".codex/config.toml", settings + snippet("Codex", "toml"))
        return [["codex", "exec", self.prompt]], {"KEY": KEY}

    def respond(self, body):
        outputs = [item["output"] for item in body["input"] if item.get("type") == "custom_tool_call_output"]
        turn = self.turn([[_text(output).partition("Output:\n")[2]] for output in outputs])
        if isinstance(turn, str):
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": turn}],
            }
        else:
            ((name, arguments),) = turn
            code = f"text((await tools.mcp__uclens__{name}({json.dumps(arguments)})).content[0].text)"
            item = {
                "type": "custom_tool_call",
                "name": "exec",
                "call_id": f"c{next(_numbers)}",
                "input": code,
            }
        response = {"response": {"id": f"r{next(_numbers)}"}}
        events = {"created": response, "output_item.done": {"item": item}, "completed": response}
        return _events({"type": f"response.{name}"} | event for name, event in events.items())


class GeminiCli(Host):
    program, package, mark = "gemini", "@google/gemini-cli@0.72.0", "Output too large"

    def start(self):
        settings = json.loads(snippet("Gemini CLI", "json"))
        settings |= {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        settings |= {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}
        put(self.home / ".gemini/settings.json", json.dumps(settings))
        variables = {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.url}
        command = ["gemini", "-m", "gemini-2.5-pro", "-p", self.prompt]
        return [command], variables | {"GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def respond(self, body):
        turns = []
        for content in body["contents"]:
            responses = [part["functionResponse"] for part in content["parts"] if "functionResponse" in part]
            turns += [[self._unwrapped(own["response"])] for own in responses]
        turn = self.turn(turns)
        if isinstance(turn, str):
            parts = [{"text": turn}]
        else:
            parts = [{"functionCall": {"name": f"mcp_uclens_{name}", "args": own}} for name, own in turn]
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        return f"data: {json.dumps({'candidates': [candidate]})}\n\n"

    def _unwrapped(self, response):
        text = response.get("output") or response["error"]
        return re.sub(r"<untrusted_context>\n|\n</untrusted_context>", "", text)


HOSTS = {
    "claude": ClaudeCode,
    "claude-slash": ClaudeCodeBySlash,
    "claude-rule": ClaudeCodeWithTheRule,
    "codex": Codex,
    "gemini": GeminiCli,
    "opencode": Opencode,
}
