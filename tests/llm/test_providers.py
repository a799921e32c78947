"""Bedrock, Vertex and Foundry: the SDK's own clients, with dummy credentials, against the loopback server."""

import socket
import subprocess
import sys

import pytest

from tests.support.command import PAY, edit
from tests.support.messages_clouds import AWS_KEY_ID, with_model
from tests.support.messages_server import HttpError, Reply
from uclens.agents.llm.provider import ANTHROPIC_API, Connection, capabilities_of, find_provider
from uclens.agents.llm.request import Caller, Request

CLOUDS = ("bedrock", "vertex", "foundry")
ON_BEDROCK = "global.anthropic.claude-sonnet-5-6"
ON_VERTEX = "/v1/projects/shop/locations/global/publishers/anthropic/models"
ONE = ("generate-bdd", PAY, "--uc", "UC2")
PATHS = {
    "bedrock": f"/model/{ON_BEDROCK}/invoke-with-response-stream",
    "vertex": f"{ON_VERTEX}/claude-sonnet-5-6:streamRawPredict",
    "foundry": "/anthropic/v1/messages",
}


@pytest.fixture(autouse=True)
def clouds(service, monkeypatch):
    """All three are set up, and the user has an Anthropic key too. No library can look for another host."""
    resolve = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            pytest.fail(f"{host} was looked up")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    service.models.add(ON_BEDROCK)
    for name, value in {
        "ANTHROPIC_API_KEY": "dummy-for-anthropic-alone",
        "ANTHROPIC_BEDROCK_BASE_URL": service.url,
        "AWS_REGION": "ap-southeast-1",
        "AWS_ACCESS_KEY_ID": AWS_KEY_ID,
        "AWS_SECRET_ACCESS_KEY": "dummy-aws-secret",
        "ANTHROPIC_VERTEX_BASE_URL": f"{service.url}/v1",
        "CLOUD_ML_REGION": "global",
        "ANTHROPIC_VERTEX_PROJECT_ID": "shop",
        "ANTHROPIC_FOUNDRY_BASE_URL": f"{service.url}/anthropic",
        "ANTHROPIC_FOUNDRY_API_KEY": service.key,
    }.items():
        monkeypatch.setenv(name, value)
    from google.oauth2.credentials import Credentials

    monkeypatch.setattr("google.auth.default", lambda **_options: (Credentials(service.key), None))


@pytest.fixture
def use(monkeypatch):
    return lambda name: monkeypatch.setenv("UCLENS_PROVIDER", name)


def as_a_gateway(monkeypatch):
    """Give Anthropic's API its real address back, so that the scripted server's is another."""
    monkeypatch.setattr("uclens.agents.llm.provider.ANTHROPIC_API", ANTHROPIC_API)


def has_the_schema_in_words(request):
    return "Reply with JSON alone, in this schema:\n{" in request.body["system"][0]["text"]


@pytest.mark.parametrize("cloud", CLOUDS)
def test_each_generates_the_example(shop, service, uclens, use, cloud):
    use(cloud)
    ran = uclens("generate-bdd", PAY, "--json")
    assert (ran.code, service.rejected) == (0, [])
    assert [request.path for request in service.requests] == [PATHS[cloud]] * 5
    assert "anthropic-alone" not in str([request.headers for request in service.requests])
    assert (ran.json["usage"]["output_tokens"] > 0, ran.json["usage"]["cost_usd"]) == (True, None)
    assert uclens("check", PAY, "--require-features").code == 0


@pytest.mark.parametrize("cloud", CLOUDS)
def test_none_gets_the_custom_headers(shop, service, uclens, use, monkeypatch, cloud):
    use(cloud)
    monkeypatch.setenv(
        "ANTHROPIC_CUSTOM_HEADERS", "X-Gateway: for-the-gateway\nAuthorization: for-the-gateway"
    )
    assert uclens(*ONE).code == 0
    assert "for-the-gateway" not in str([request.headers for request in service.requests])


def test_bedrock_takes_its_own_api_key(shop, service, uclens, use, monkeypatch):
    use(" Bedrock")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", service.key)
    assert uclens(*ONE).code == 0


def test_a_bedrock_id_is_sent_as_it_is(shop, service, uclens, use):
    use("bedrock")
    service.models.add("eu.anthropic.claude-opus-5-6")
    edit(
        ".agent/project-context.yaml", "platform: web", "platform: web\n  model: eu.anthropic.claude-opus-5-6"
    )
    assert uclens(*ONE).code == 0
    assert service.requests[0].body["model"] == "eu.anthropic.claude-opus-5-6"


OLD_API, NEW_API = "bedrock-2023-05-31", "2026-10-21"


@pytest.mark.parametrize(
    ("cloud", "name", "asked", "version"),
    [
        ("bedrock", "claude-haiku-4-5", "global.anthropic.claude-haiku-4-5-20251001-v1:0", OLD_API),
        ("bedrock", "claude-opus-4-5-20251101", "global.anthropic.claude-opus-4-5-20251101-v1:0", OLD_API),
        ("bedrock", "claude-opus-4-6", "global.anthropic.claude-opus-4-6-v1", OLD_API),
        ("bedrock", "claude-sonnet-4-6", "global.anthropic.claude-sonnet-4-6", OLD_API),
        ("bedrock", "eu.anthropic.claude-sonnet-4-20250514-v1:0", None, OLD_API),
        (
            "bedrock",
            "claude-haiku-4-5-20251001-v1:0",
            "global.anthropic.claude-haiku-4-5-20251001-v1:0",
            OLD_API,
        ),
        ("bedrock", "claude-opus-4-7", "global.anthropic.claude-opus-4-7", NEW_API),
        ("bedrock", "claude-haiku-5-5", "global.anthropic.claude-haiku-5-5", NEW_API),
        ("vertex", "claude-haiku-4-5", "claude-haiku-4-5@20251001", NEW_API),
        ("vertex", "claude-haiku-4-5@20251001", None, NEW_API),
        ("vertex", "claude-opus-4-6", None, NEW_API),
    ],
)
async def test_a_cloud_is_asked_for_its_own_id_in_a_version_that_it_has(
    service, monkeypatch, cloud, name, asked, version
):
    versions = []

    def noting(body, model):
        versions.append(body["anthropic_version"])
        return with_model(body, model)

    monkeypatch.setattr("tests.support.messages_server.with_model", noting)
    service.models.add(asked or name)
    service.respond = lambda _request: Reply("Hi")
    provider = await find_provider(Connection(provider=cloud))
    async with provider.transport(f"{cloud}/{name}") as transport:
        await transport.ask(Request("Be brief.", "", [{"role": "user", "content": "Hello"}]), Caller("", 60))
    assert ([request.body["model"] for request in service.requests], versions) == ([asked or name], [version])


def test_a_workspace_cannot_choose_the_provider_through_the_model(shop, service, uclens, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", service.key)
    service.models.add("vertex/claude-sonnet-5-6")
    edit(".agent/project-context.yaml", "platform: web", "platform: web\n  model: vertex/claude-sonnet-5-6")
    uclens(*ONE)
    assert [request.path for request in service.requests] == ["/v1/messages"]


@pytest.mark.parametrize("cloud", CLOUDS)
async def test_the_setting_wins_and_a_conversation_is_cached_by_a_mark_of_its_own(service, use, cloud):
    use("anthropic")
    service.respond = lambda _request: Reply("Hi")
    provider = await find_provider(Connection("stored-dummy", f"{service.url}/gateway", provider=cloud))
    async with provider.transport("claude-sonnet-5-6") as transport:
        turns = [{"role": "user", "content": "Hello"}]
        await transport.ask(Request("Be brief.", "", turns, grows=True), Caller("", 60))
    (request,) = service.requests
    assert (request.path, "stored-dummy" in str(request.headers)) == (PATHS[cloud], False)
    assert "cache_control" not in request.body
    assert request.body["messages"][0]["content"][0]["cache_control"]


@pytest.mark.parametrize(
    ("cloud", "unset", "advice"),
    [
        ("bedrock", "AWS_REGION", "set AWS_REGION"),
        ("bedrock", "AWS_ACCESS_KEY_ID", "no AWS credentials"),
        ("vertex", "CLOUD_ML_REGION", "set CLOUD_ML_REGION"),
        ("vertex", "ANTHROPIC_VERTEX_PROJECT_ID", "set ANTHROPIC_VERTEX_PROJECT_ID"),
        ("foundry", "ANTHROPIC_FOUNDRY_API_KEY", "set ANTHROPIC_FOUNDRY_API_KEY"),
        ("foundry", "ANTHROPIC_FOUNDRY_BASE_URL", "set ANTHROPIC_FOUNDRY_RESOURCE"),
    ],
)
def test_what_is_missing_is_named(shop, service, uclens, use, monkeypatch, cloud, unset, advice):
    use(cloud)
    monkeypatch.delenv(unset)
    ran = uclens(*ONE)
    assert (ran.code, service.requests) == (2, [])
    assert advice in ran.err


def test_missing_google_credentials(shop, uclens, use, monkeypatch):
    from google.auth.exceptions import DefaultCredentialsError

    def none(**_options):
        raise DefaultCredentialsError("Your default credentials were not found.")

    use("vertex")
    monkeypatch.setattr("google.auth.default", none)
    assert "gcloud auth application-default login" in uclens(*ONE).err


def test_a_google_login_that_has_run_out_stops_the_run(shop, service, uclens, use, monkeypatch):
    from google.oauth2.credentials import Credentials

    use("vertex")
    monkeypatch.setattr("google.auth.default", lambda **_options: (Credentials(None), None))
    ran = uclens("generate-bdd", PAY)
    assert (ran.out.count("the credentials cannot be used"), service.requests) == (1, [])


def test_an_aws_profile_that_does_not_exist(shop, uclens, use, monkeypatch):
    use("bedrock")
    monkeypatch.setenv("AWS_PROFILE", "wrok")
    ran = uclens(*ONE)
    assert (ran.code, "(wrok) could not be found" in ran.err) == (2, True)


@pytest.mark.parametrize(("cloud", "module"), [("bedrock", "boto3"), ("vertex", "google.auth")])
def test_a_missing_extra_is_named(shop, uclens, use, monkeypatch, cloud, module):
    use(cloud)
    monkeypatch.setitem(sys.modules, module, None)
    ran = uclens(*ONE)
    assert (ran.code, f"uclens[{cloud}]" in ran.err) == (2, True)


def test_an_unknown_provider_is_refused_but_drafts_need_none(shop, uclens, use):
    use("bedrok")
    assert "anthropic, bedrock, vertex, foundry" in uclens(*ONE).err
    assert uclens(*ONE, "--offline").code == 0


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize("flags", [("--batch",), ("--max-cost", "5")])
def test_batches_and_a_limit_on_cost_are_refused_before_spending(shop, service, uclens, use, cloud, flags):
    use(cloud)
    ran = uclens(*ONE, *flags)
    assert (ran.code, flags[0] in ran.err, service.requests) == (2, True, [])


@pytest.mark.parametrize("cloud", CLOUDS)
def test_a_cloud_gets_the_schema_in_the_prompt(shop, service, uclens, use, cloud):
    use(cloud)
    assert uclens(*ONE).code == 0
    (request,) = service.requests
    assert ("output_config" in request.body, has_the_schema_in_words(request)) == (False, True)


@pytest.mark.parametrize("flags", [(), ("--batch",)])
@pytest.mark.parametrize("is_gateway", [False, True])
def test_only_anthropics_own_address_is_asked_to_enforce_the_schema(
    shop, service, uclens, monkeypatch, is_gateway, flags
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", service.key)
    if is_gateway:
        as_a_gateway(monkeypatch)
    assert uclens(*ONE, "--yes", *flags).code == 0
    (request,) = service.requests
    assert ("output_config" in request.body, has_the_schema_in_words(request)) == (not is_gateway, is_gateway)


@pytest.mark.parametrize(("ending", "is_its_own"), [("", True), ("/", True), (".example/", False)])
def test_anthropics_own_address_is_told_from_a_gateways(monkeypatch, ending, is_its_own):
    as_a_gateway(monkeypatch)
    assert capabilities_of("anthropic", ANTHROPIC_API + ending).enforces_schemas == is_its_own


@pytest.mark.parametrize("is_gateway", [False, True])
async def test_a_gateway_gets_no_automatic_caching(service, monkeypatch, is_gateway):
    if is_gateway:
        as_a_gateway(monkeypatch)
    service.respond = lambda _request: Reply("Hi")
    schema = {"type": "object", "properties": {}, "additionalProperties": False}
    tools = [{"name": "finish", "input_schema": schema}]
    request = Request("Be brief.", "", [{"role": "user", "content": "Hello"}], tools=tools, grows=True)
    async with (await find_provider(Connection(service.key))).transport("claude-sonnet-5-6") as transport:
        assert (await transport.ask(request, Caller("", 60))).text == "Hi"
    (sent,) = service.requests
    assert (sent.body["tools"], "cache_control" in sent.body) == (tools, not is_gateway)
    assert ("cache_control" in str(sent.body["messages"])) == is_gateway


@pytest.mark.parametrize(
    ("cloud", "status", "body", "said"),
    [
        ("bedrock", 403, {"message": "Not allowed with dummy-aws-secret"}, "403: Not allowed with ***"),
        (
            "vertex",
            403,
            [{"error": {"code": 403, "message": "The API is disabled"}}],
            "403: The API is disabled",
        ),
        (
            "foundry",
            404,
            {"error": {"code": "DeploymentNotFound", "message": "No deployment"}},
            "404: No deployment; check the address, and that it serves the model “claude-sonnet-5-6”",
        ),
    ],
)
def test_a_clouds_own_error_stops_the_run_with_its_reason(
    shop, service, uclens, use, cloud, status, body, said
):
    use(cloud)
    service.respond = lambda _request: HttpError(status, "", "", body=body)
    assert said in uclens("generate-bdd", PAY).out
    assert len(service.requests) == 1


def test_the_language_server_starts_without_any_provider():
    unwanted = {
        "uclens.agents.llm.anthropic",
        "anthropic",
        "httpx2",
        "boto3",
        "botocore",
        "google.auth",
        "mcp",
    }
    code = f"import sys, uclens.cli.main, uclens.lsp.server; print({unwanted} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
