"""The editor's own models."""

import json

import pytest

from tests.support.command import LOYALTY, PAY, feature_of, snapshot
from tests.support.editor import Editor, editor_on
from tests.support.extension import covered, extension_on

ONE = "Use One (acme)"


@pytest.fixture
async def vscode(shop):
    """With no key."""
    async with extension_on(shop) as extension:
        extension.open(PAY)
        extension.answers = [ONE]
        yield extension


def outcomes(answer):
    return [result["outcome"] for result in answer["results"]]


def choices(pick):
    return [item.label for item in pick.items]


def scripted(*first):
    """Each function makes a reply's text from a good one. Later replies are good."""
    spoilers = iter(first)
    return lambda prompt: {"text": next(spoilers, str)(covered(prompt))}


async def test_the_model_is_offered_once_and_writes_features_that_pass_the_check(vscode, uclens):
    assert outcomes(await vscode.run("generateBdd", PAY, ucId="UC1")) == ["written"]
    assert outcomes(await vscode.run("generateBdd", PAY)) == ["unchanged"] + ["written"] * 4
    assert list(map(choices, vscode.picks)) == [
        ["Set API Key", "Draft offline", ONE, "Use claude-sonnet-5-6 (acme)"]
    ]
    assert {request.id for request in vscode.asked} == {"acme/one"}
    assert "use_cases" in json.loads(vscode.asked[0].prompt.rpartition("\n")[2])["properties"]
    assert uclens("check", PAY).code == 0


async def test_the_question_is_a_list_that_says_what_each_answer_is(vscode):
    vscode.answers = []
    assert await vscode.run("generateBdd", PAY, ucId="UC1") is None
    details = {item.label: item.detail for item in vscode.picks[0].items}
    assert "nothing is sent" in details["Draft offline"]
    assert (all(details.values()), vscode.questions, vscode.messages) == (True, [], [])


async def test_the_report_names_the_model_and_invents_no_figures(vscode):
    vscode.chosen = "acme/two"
    answer = await vscode.run("generateBdd", PAY, ucId="UC1")
    assert set(answer["usage"].values()) == {None}
    model = "Model    : claude-sonnet-5-6 (acme), through the editor, which reports neither tokens nor cost"
    assert model in vscode.reports[-1].split("\n")
    assert "$" not in await vscode.hover(PAY, "#### SHOP-12-$UC2")


@pytest.mark.parametrize(
    ("spoil", "requests"),
    [
        (lambda text: f"Here it is:\n```json\n{text}\n```\nAnything else?", 1),
        (lambda text: text[: len(text) // 2], 2),
        (lambda text: text.replace("Case", "Case \ud83d"), 2),
        (lambda _text: "Sorry, I can't assist with that.", 2),
        (lambda _text: "", 2),
    ],
    ids=["fenced", "cut off", "half a character", "prose", "empty"],
)
async def test_a_reply_is_checked_and_repaired(vscode, spoil, requests):
    vscode.respond = scripted(spoil)
    assert outcomes(await vscode.run("generateBdd", PAY, ucId="UC1")) == ["written"]
    assert len(vscode.asked) == requests


async def test_nothing_but_prose_writes_nothing(vscode, shop):
    vscode.respond = lambda _prompt: {"text": "Here are some ideas."}
    assert outcomes(await vscode.run("generateBdd", PAY, ucId="UC1")) == ["failed"]
    assert not list(shop.rglob("*.feature"))


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        ("consent", "uclens was not allowed to use One (acme)"),
        ("quota", "the quota for One (acme) is spent"),
        ("rate", "One (acme) takes no more requests"),
        ("length", "the request is too long for One (acme)"),
        ("gone", "the editor no longer has One (acme)"),
    ],
)
async def test_a_refusal_is_said_and_stops_the_run_after_one_request(vscode, failure, said):
    vscode.respond = lambda _prompt: {"failure": failure, "detail": "Its own\n{words}"}
    assert "written" not in outcomes(await vscode.run("generateBdd", PAY))
    assert len(vscode.asked) == 1
    [told] = vscode.notifications
    assert told.message.startswith(f"5 of 5 use cases failed. {said}")
    assert told.message.endswith("(Its own {words})")


async def test_another_failure_is_its_use_cases_alone(vscode):
    failures = [{"failure": "other", "detail": "socket hang up"}]
    vscode.respond = lambda prompt: (
        failures.pop() if failures and "<task>" in prompt else {"text": covered(prompt)}
    )
    assert outcomes(await vscode.run("generateBdd", PAY)) == ["failed"] + ["written"] * 4
    assert len(vscode.asked) == 6


async def test_cancelling_every_use_case_withdraws_the_request_for_their_glossary(vscode):
    vscode.respond = lambda _prompt: None
    running = vscode.run("generateBdd", PAY)
    await vscode.until(lambda: vscode.asked)
    _cancel, status, _more = (await vscode.lenses(PAY, "#### SHOP-12-UC1")).values()
    assert "settling the words" in status.tooltip
    await vscode.run("cancel", PAY)
    assert outcomes(await running) == ["cancelled"] * 5
    await vscode.until(lambda: vscode.cancelled)
    assert len(vscode.asked) == 1


async def test_progress_shows_and_cancelling_withdraws_every_request(vscode, shop):
    vscode.respond = lambda prompt: None if "<task>" in prompt else {"text": covered(prompt)}
    running = vscode.run("generateBdd", PAY)
    await vscode.until(lambda: len(vscode.asked) == 6)
    _cancel, status, _more = (await vscode.lenses(PAY, "#### SHOP-12-UC1")).values()
    assert "writing, 1,234 characters" in status.tooltip
    await vscode.run("cancel", PAY)
    assert outcomes(await running) == ["cancelled"] * 5
    await vscode.until(lambda: len(vscode.cancelled) == 5)
    assert not list(shop.rglob("*.feature"))


async def test_the_estimate_before_a_warning_names_the_model_and_no_price(vscode):
    await vscode.run("generateBdd", LOYALTY)
    estimate = vscode.questions[0].message.split("\n")[-1]
    assert estimate.startswith("Estimate with One (acme)")
    assert "charged by the model's own plan" in estimate


async def test_a_review_asks_first_with_no_price(vscode):
    vscode.answers, vscode.respond = [ONE, "Continue"], lambda _prompt: {"text": '{"findings": []}'}
    assert (await vscode.run("review", PAY))["findings"] == []
    [offer], [consent] = vscode.picks, vscode.questions
    assert "Draft offline" not in choices(offer)
    assert "Estimate with One (acme)" in consent.message
    assert "$" not in consent.message
    assert "The review has no findings." in vscode.messages


async def test_an_import_asks_the_model(vscode, shop):
    (source := shop / "notes.md").write_text(
        "# Rooms\n\nA guest books a room.\n\nA stay is 9 nights at most.\n"
    )
    vscode.answers, vscode.respond = [ONE, "Continue"], lambda _prompt: {"text": '{"use_cases": []}'}
    await vscode.run("import", source, output=(shop / "rooms.md").as_uri())
    assert "Estimate with One (acme)" in vscode.questions[0].message
    assert "9 nights" in vscode.asked[0].prompt


async def test_the_code_agents_say_that_they_need_a_key(vscode, shop):
    await vscode.run("generateBdd", PAY, ucId="UC1")
    assert feature_of(shop, "SHOP-12-UC1").exists()
    assert await vscode.run("generateCode", PAY, ucId="SHOP-12-UC1") is None
    assert "Code and tests need one" in vscode.picks[-1].question
    assert choices(vscode.picks[-1]) == ["Set API Key"]


async def test_another_client_is_not_asked_for_models(shop):
    editor, asked = Editor("utf-16"), []
    editor.client.feature("uclens/models")(lambda params: asked.append(params))
    async with editor_on(shop, editor=editor):
        await editor.run("generateBdd", PAY, ucId="UC1")
    assert ([action.title for action in editor.questions[0].actions], asked) == (["Draft offline"], [])
    assert "made of the document's own words" in editor.questions[0].message


async def test_a_key_comes_before_the_chosen_model(service, vscode):
    vscode.chosen = "acme/one"
    await vscode.run("generateBdd", LOYALTY, yes=True)
    assert (len(service.requests), vscode.asked) == (1, [])


async def test_the_provider_setting_reaches_the_run(service, vscode):
    vscode.settings = {"provider": "nowhere"}
    assert await vscode.run("generateBdd", PAY, ucId="UC1") is None
    assert "nowhere" in vscode.messages[-1]
    assert service.requests == []


@pytest.mark.parametrize("variable", ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"])
async def test_the_environments_key_does_not_follow_the_setting(shop, service, monkeypatch, variable):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv(variable, service.key)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{service.url}/its-own")
    before = snapshot(shop)
    async with extension_on(shop) as vscode:
        vscode.settings = {"baseUrl": service.url, "address": service.url, "withoutEnvironmentKey": True}
        assert await vscode.run("generateBdd", PAY, ucId="UC1") is None
    assert vscode.picks[0].question == f"uclens has no API key that was entered for {service.url}."
    assert (service.requests, snapshot(shop)) == ([], before)


async def test_a_key_stored_without_an_address_is_used_once_confirmed(service, vscode):
    def keep(params):
        vscode.settings = {"apiKey": service.key, "baseUrl": params.address}
        return True

    vscode.on("uclens/keepApiKey", keep)
    vscode.settings = {"address": service.url, "keyWithoutAddress": True, "withoutEnvironmentKey": True}
    vscode.answers = ["Use the stored key"]
    assert outcomes(await vscode.run("generateBdd", PAY, ucId="UC1")) == ["written"]
    assert vscode.picks[0].question.endswith(f"Is it for {service.url}?")
    assert len(service.requests) == 1
