"""Every request gets an answer, and the server ends when and as it should."""

import os
import subprocess
import sys

import pytest
from lsprotocol import types

from tests.support.wire import SERVE, document, wire_to
from uclens.lsp.server import create_session
from uclens.lsp.synchronisation import find_editor

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602
NOT_INITIALIZED = -32002
SYMBOLS = ("workspace/symbol", {"query": ""})
PRD = "# LIB-4 Loans\n\n#### LIB-4-UC1: Borrow\n\n**AC1:** The reader sees the due date.\n"
WAITS = (sys.executable, "-c", "input()")


@pytest.fixture
async def new():
    async with wire_to() as wire:
        yield wire


@pytest.fixture
async def wire(new, tmp_path):
    await new.initialize(tmp_path)
    return new


async def test_invalid_params_are_refused_for_every_request(wire):
    served = create_session().server.protocol.fm.features
    requests = [name for name in served if types.METHOD_TO_TYPES.get(name, (None, None))[1]]
    assert "textDocument/hover" in requests
    for method in {*requests, "uclens/summary"} - {"initialize", "shutdown"}:
        for params in ({}, None, [], "text", {"textDocument": 7, "uri": 7}):
            assert await wire.error_code(method, params) == INVALID_PARAMS, (method, params)
        wire.send(id=method, method=method)
        assert (await wire.answer(method))["error"]["code"] == INVALID_PARAMS, method


async def test_a_refusal_names_the_field(wire):
    refusal = await wire.ask("textDocument/hover", document("a.md") | {"position": {"line": 0}})
    assert "position.character" in refusal["error"]["message"]


async def test_a_command_with_a_bad_argument_is_refused(wire):
    for command in ("uclens.applyFix", "uclens.generateBdd", "uclens.unknown"):
        for arguments in ([], [7], [{"edit": 7}]):
            params = {"command": command, "arguments": arguments}
            assert await wire.error_code("workspace/executeCommand", params) == INVALID_PARAMS, params


async def test_what_is_no_request_of_ours_is_not_found_whatever_its_params(wire):
    for method in ("no/such", "$/no", "textDocument/formatting", "initialized", "exit", "$/cancelRequest"):
        assert await wire.error_code(method, {}) == METHOD_NOT_FOUND, method
    assert await wire.result(*SYMBOLS) == []


async def test_what_is_no_json_gets_a_parse_error(wire):
    for body in (b'{"jsonrpc": "2.0", "id": 1,', b"", b'"\xff"', b"[" * 100_000):
        wire.write(body)
        assert (await wire.answer(None))["error"]["code"] == PARSE_ERROR, body[:30]
    assert await wire.result(*SYMBOLS) == []


async def test_json_that_is_no_request_is_refused_with_its_id_if_it_has_one(wire):
    for key, body in [
        (None, b"[]"),
        (None, b"7"),
        (None, b"{}"),
        (None, b'{"jsonrpc": "2.0", "method": 7}'),
        (None, b'{"jsonrpc": "2.0", "id": [], "method": "shutdown"}'),
        (None, b'{"jsonrpc": "2.0", "id": null, "method": "shutdown"}'),
        ("a", b'{"id": "a", "method": "shutdown"}'),
        ("b", b'{"jsonrpc": "1.0", "id": "b", "method": "shutdown"}'),
        (0, b'{"jsonrpc": "2.0", "id": 0, "method": 7}'),
    ]:
        wire.write(body)
        assert (await wire.answer(key))["error"]["code"] == INVALID_REQUEST, body
    assert await wire.result(*SYMBOLS) == []


async def test_a_header_is_read_in_any_case_and_after_noise(wire):
    wire.process.stdin.write(b"noise" * 20_000 + b"\r\n\r\nContent-Type: application/vscode-jsonrpc\r\n")
    wire.write(b'{"jsonrpc": "2.0", "id": "a", "method": "uclens/useCases"}', header=b"content-length")
    assert (await wire.answer("a"))["result"]["prds"] == []


async def test_params_may_hold_what_looks_like_a_message(wire):
    assert await wire.result("workspace/symbol", {"query": "", "more": {"jsonrpc": "2.0", "id": 1}}) == []


async def test_a_bad_notification_is_reported_and_not_answered(wire):
    wire.notify("no/such", 7)
    wire.notify("textDocument/didChange", {})
    assert "textDocument/didChange" in (await wire.told("window/showMessage"))["params"]["message"]
    await wire.result(*SYMBOLS)
    assert [message for message in wire.unread if "method" not in message] == []


@pytest.mark.parametrize("reply", [{"result": 7}, {"error": "no"}])
async def test_a_bad_reply_from_the_editor_leaves_no_command_waiting(new, tmp_path, reply):
    await new.initialize(tmp_path, {"window": {"showDocument": {"support": True}}})
    command = {"command": "uclens.open", "arguments": [{"uri": (tmp_path / "a.md").as_uri()}]}
    new.send(id="open", method="workspace/executeCommand", params=command)
    new.send(id=(await new.told("window/showDocument"))["id"], **reply)
    assert (await new.answer("open"))["result"] is None


async def test_before_initialize_requests_are_refused_and_notifications_dropped(new, tmp_path):
    (path := tmp_path / "LIB-4.md").write_text(PRD, encoding="utf-8")
    new.open(path)
    path.unlink()
    for method, params in (SYMBOLS, ("shutdown", None), ("textDocument/codeLens", document(path))):
        assert await new.error_code(method, params) == NOT_INITIALIZED, method
    await new.initialize(tmp_path)
    assert await new.result(*SYMBOLS) == []


async def test_initialize_succeeds_only_once(new, tmp_path):
    assert await new.error_code("initialize", {}) == INVALID_PARAMS
    await new.initialize(tmp_path)
    assert await new.error_code("initialize", {"capabilities": {}}) == INVALID_REQUEST


@pytest.mark.parametrize("params", [None, {}])
async def test_after_shutdown_requests_are_refused_and_exit_gives_0(wire, params):
    assert await wire.result("shutdown", params) is None
    for request in (SYMBOLS, ("shutdown", None), ("initialize", {"capabilities": {}})):
        assert await wire.error_code(*request) == INVALID_REQUEST, request
    wire.notify("exit", params)
    assert await wire.status() == 0


async def test_exit_without_shutdown_gives_1(wire):
    wire.notify("exit")
    assert await wire.status() == 1


async def test_exit_before_initialize_gives_1(new):
    new.notify("exit")
    assert await new.status() == 1


async def test_the_server_ends_with_its_parent(tmp_path):
    with subprocess.Popen(WAITS, stdin=subprocess.PIPE) as editor:
        async with wire_to() as wire:
            await wire.initialize(tmp_path, processId=editor.pid)
            await wire.logged(f"ends with process {editor.pid}")
            assert await wire.result(*SYMBOLS) == []
            # It is not waited for, and so stays in the table of processes.
            editor.kill()
            assert await wire.status() == 1


@pytest.mark.parametrize("pid", [2**31 - 1, -1, 0])
async def test_an_editor_in_another_container_is_served(new, tmp_path, pid):
    await new.initialize(tmp_path, processId=pid)
    await new.logged(f"process {pid} is not the editor here")
    assert await new.result(*SYMBOLS) == []


async def test_the_editor_may_start_the_server_through_a_launcher(tmp_path):
    launcher = (sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])")
    async with wire_to((*launcher, *SERVE)) as wire:
        await wire.initialize(tmp_path, processId=os.getpid())
        said = await wire.logged(f"process {os.getpid()}")
    assert "ends with" in said["params"]["message"]


def test_a_stranger_with_the_number_of_the_editor_is_not_taken_for_it():
    with subprocess.Popen(WAITS, stdin=subprocess.PIPE) as stranger:
        assert find_editor(stranger.pid) is None
        stranger.kill()
