"""A language client that answers as our VS Code extension does, with models that a test scripts."""

import asyncio
import json
from types import SimpleNamespace

from lsprotocol import types

from tests.support.authors import covering
from tests.support.editor import Editor, editor_on
from tests.support.messages_server import GLOSSARY
from uclens.agents.llm.request import prompt as prompt_named


def covered(prompt):
    """The scripted author's reply to a request that came as one text."""
    if prompt.startswith(prompt_named("scenarios", "glossary").strip()):
        return json.dumps(GLOSSARY)
    instructions, tag, rest = prompt.partition("\n\n<")
    body = {"system": [{"text": instructions}], "messages": [{"content": tag + rest}]}
    return covering(SimpleNamespace(text=prompt, body=body)).text


class Extension(Editor):
    def __init__(self):
        super().__init__("utf-16")
        self.settings, self.chosen, self.reports, self.asked, self.cancelled = {}, None, [], [], []
        self.models = {"acme/one": "One", "acme/two": "claude-sonnet-5-6"}
        self.respond = lambda prompt: {"text": covered(prompt)}
        """Gives the reply, or None to begin one and never end it."""
        self.on("uclens/settings", lambda _params: self.settings)
        self.on("uclens/models", lambda _params: {"models": self._models()})
        self.on("uclens/modelChosen", lambda params: setattr(self, "chosen", params.id))
        self.on("uclens/report", self._report)
        self.revealed = []
        self.on("uclens/changed", lambda _params: None)
        self.notifications, self.failed, self.reviews, self.accepts = [], [], [], False
        self.picks = []
        self.on("uclens/pick", self._pick)
        self.on("uclens/message", self.notifications.append)
        self.on("uclens/failed", lambda params: setattr(self, "failed", params.failed))
        self.on("uclens/review", lambda params: self.reviews.append(params) or self.accepts)

        @self.client.feature("uclens/askModel")
        async def ask(params):
            self.asked.append(params)
            if reply := self.respond(params.prompt):
                return reply
            self.client.protocol.notify("uclens/modelWrote", {"token": params.token, "characters": 1234})
            try:
                await asyncio.Event().wait()
            finally:
                self.cancelled.append(params)

    def on(self, method, handler):
        self.client.feature(method)(lambda params: handler(params))

    def press(self, title):
        """Press a button of the last notification."""
        [button] = [button for button in self.notifications[-1].buttons if button.title == title]
        return self.click(
            types.Command(title="", command=button.command, arguments=[button.argument._asdict()])
        )

    def _pick(self, params):
        self.picks.append(params)
        return self.answers.pop(0) if self.answers else None

    def _report(self, params):
        self.reports.append(params.text)
        self.revealed += [params.text] if params.reveal else []

    def _models(self):
        return [
            {"id": key, "name": name, "vendor": "acme", "chosen": key == self.chosen}
            for key, name in self.models.items()
        ]


def extension_on(folder, **options):
    return editor_on(folder, editor=Extension(), initialization_options={"extension": True} | options)
