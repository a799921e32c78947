"""How an editor's user gets to a model: by their settings and key, or through the editor's own models."""

from collections.abc import Callable
from contextvars import copy_context
from functools import partial
from typing import TYPE_CHECKING, Any, Literal
from uuid import uuid4

from uclens.formats.text import one_line
from uclens.i18n import _
from uclens.llm.connection import ANTHROPIC, Connection
from uclens.llm.editor import EditorProvider, EditorReply
from uclens.runs.frontend import Declined, Dismissed

if TYPE_CHECKING:
    from uclens.lsp.editor import Editor


class Access:
    """One command's way to a model. Only our extension has settings, a stored key or models."""

    def __init__(self, editor: "Editor", *, needs_tools: bool) -> None:
        self._editor, self._session, self._needs_tools = editor, editor.session, needs_tools
        self._settings: Any = None
        self._own_model = ""

    async def connection(self) -> Connection:
        if self._session.is_extension:
            self._settings = await self._editor.request("uclens/settings", {})
        # An empty key, unlike none, keeps the SDK from looking for one in the environment.
        key = self._setting("apiKey") or ("" if self._setting("withoutEnvironmentKey") else None)
        model, jobs = self._own_model or self._setting("model"), self._setting("jobs")
        self._session.model = model or ""
        self._session.provider = ANTHROPIC if self._own_model else self._setting("provider")
        at_once = max(1, int(jobs)) if jobs else None
        return Connection(key, self._setting("baseUrl"), model, at_once, self._setting("provider"))

    def _setting(self, name: str) -> Any:
        return getattr(self._settings, name, None) or None

    async def without_key(self, *, offline_possible: bool) -> Literal["retry", "offline"] | EditorProvider:
        models = await self._models()
        if chosen := next((model for model in models if model.chosen), None):
            return self._provider(chosen)
        keep_key, set_key, offline = _("Use the stored key"), _("Set API Key"), _("Draft offline")
        offered = {_("Use {model}").format(model=_name(model)): model for model in models}
        possible = {
            keep_key: self._setting("keyWithoutAddress"),
            set_key: self._session.is_extension,
            offline: offline_possible,
        }
        choices = [*(choice for choice in possible if possible[choice]), *offered]
        if not choices:
            raise Declined(self._question())
        answer = await self._editor.choose(self._question(), choices)
        if answer == offline:
            return "offline"
        if answer in offered:
            self._session.server.protocol.notify("uclens/modelChosen", {"id": offered[answer].id})
            return self._provider(offered[answer])
        method = "uclens/keepApiKey" if answer == keep_key else "uclens/setApiKey"
        if not await self._editor.request(method, {"address": self._setting("address")}):
            raise Dismissed
        return "retry"

    def _question(self) -> str:
        if self._setting("keyWithoutAddress"):
            question = _("The stored API key has no address yet. Is it for {address}?")
        elif self._setting("withoutEnvironmentKey") or self._setting("keyForAnotherAddress"):
            question = _("uclens has no API key that was entered for {address}.")
        else:
            question = _("uclens has no Anthropic API key.")
        sentences = [question.format(address=self._setting("address"))]
        if not self._session.is_extension:
            sentences.append(_("Set ANTHROPIC_API_KEY and restart the editor."))
        elif self._needs_tools:
            sentences.append(_("Code and tests need one; the editor's own models cannot write them."))
        return " ".join(sentences)

    async def _models(self) -> list[Any]:
        if self._needs_tools or not self._session.is_extension:
            return []
        return getattr(await self._editor.request("uclens/models", {}), "models", [])

    def _provider(self, model: Any) -> EditorProvider:
        self._own_model = self._session.model = _name(model)
        self._session.provider = ANTHROPIC  # Its name has no price as it is, and needs no cloud's before it.
        return EditorProvider(self._own_model, partial(self._send, model.id))

    async def _send(self, model_id: str, prompt: str, writing: Callable[[int], None]) -> EditorReply:
        token, context = str(uuid4()), copy_context()
        # In this command's context, which holds its language.
        self._session.writing[token] = lambda characters: context.run(writing, characters)
        try:
            params = {"id": model_id, "prompt": prompt, "token": token}
            reply = await self._editor.request("uclens/askModel", params)
        finally:
            del self._session.writing[token]
        if reply is None:
            return EditorReply(failure="other")
        return EditorReply(*(getattr(reply, name, "") for name in ("text", "failure", "detail")))


def _name(model: Any) -> str:
    """With its vendor, so it is never taken for a model whose price we know."""
    return one_line(f"{model.name} ({model.vendor})")
