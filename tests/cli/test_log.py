"""The log is something that a user can send to anyone."""

from tests.support.command import PAY
from tests.support.editor import editor_on
from tests.support.messages_server import HttpError


def log_of(ran):
    return [line for line in ran.err.splitlines() if " uclens." in line]


def test_there_is_no_log_unless_it_is_asked_for(shop, service, uclens):
    assert log_of(uclens("generate-bdd", PAY, "--uc", "UC1", "--yes")) == []


def test_it_tells_of_requests_and_writes(shop, service, uclens):
    log = "\n".join(log_of(uclens("generate-bdd", PAY, "--uc", "UC1", "--yes", "--verbose")))
    assert "SHOP-12-UC1 web: end_turn" in log
    assert "SHOP-12-UC1-web.tsv" in log


def test_it_has_neither_the_key_nor_what_the_service_echoes(shop, service, uclens):
    service.respond = lambda _request: HttpError(400, "invalid_request_error", f"{service.key} a shopper")
    log = "\n".join(log_of(uclens("generate-bdd", PAY, "--uc", "UC1", "--yes", "--verbose")))
    assert "400" in log
    assert service.key not in log
    assert "shopper" not in log


def test_an_error_of_our_own_is_logged_by_its_place_and_not_its_words(shop, uclens, monkeypatch):
    monkeypatch.setattr("uclens.agents.scenarios.agent.merge", lambda feature, *_rest: {}[feature.text])
    log = uclens("generate-bdd", PAY, "--uc", "UC1", "--offline", "--verbose").err
    assert "KeyError" in log
    assert "agent.py" in log
    assert "@trace" not in log


async def test_the_extension_gets_the_log(shop):
    async with editor_on(shop, initialization_options={"extension": True}) as editor:
        await editor.run("sync", shop / PAY)
        assert await editor.until(lambda: any("command sync" in message for message in editor.log))
