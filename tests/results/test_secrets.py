"""No secret in a failure's message or a command's output is kept or shown. All of these are made up."""

import json
import sys
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest

from tests.features.desk import record
from tests.results.loans import CONTEXT, UC, case, configure, junit
from tests.support.command import feature_of, ledger_of, snapshot
from tests.support.library import write
from uclens.features.reader import read_feature
from uclens.results.reports import short_message

FILL = "Zq7" * 12
TOKENS = [
    *(
        f"{prefix}{FILL}"
        for prefix in ("sk-ant-api03-", "sk-", "sk_live_", "ghp_", "glpat-", "xoxb-", "AIza")
    ),
    "AKIA" + "Z7" * 8,
    f"eyJ{FILL}.{FILL}.{FILL}",
    f"-----BEGIN RSA PRIVATE KEY-----\n{FILL}\n{FILL}\n-----END RSA PRIVATE KEY-----",
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:8])
def test_a_token_is_known_by_its_shape(token):
    assert short_message(f"'{token}' was refused") == "'***' was refused"


@pytest.mark.parametrize(
    "message",
    [
        "no connection to postgres://app:{}@db.test/lib",
        "no connection to redis://:{}@db.test:6379, nor to https://db.test:8080/a@b",
        "GET /loans?api_key={}&page=2",
        "Server=db;User Id=app;Password={};Database=lib",
        "connect(user='app', password='{}')",
        '{{"user": "app", "accessToken": "{}"}}',
        '"{{\\"client_secret\\": \\"{}\\"}}"',
        "{{ password: '{}' }}",
        "Authorization: Basic {}",
        "{{'x-api-key': '{}'}}",
    ],
)
@pytest.mark.parametrize("secret", ["Hunter2-made-up", "p@ss/w0rd#made-up"])
def test_a_password_is_known_by_its_place(message, secret):
    assert short_message(message.format(secret)) == message.format("***")


@pytest.mark.parametrize(
    "name", ["PGPASSWORD", "DB_PASS", "SECRET_KEY_BASE", "npm_config__authToken", "MAPS_APIKEY", "SMS_KEY"]
)
def test_a_secret_variables_value_is_masked_in_each_form(monkeypatch, name):
    monkeypatch.setenv(name, "mật khẩu\\7")
    assert short_message("mật khẩu\\7, 'mật khẩu\\\\7', m%E1%BA%ADt%20kh%E1%BA%A9u%5C7") == "***, '***', ***"


def test_so_is_the_password_of_any_variables_address(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://app:made%40up7@db.test/lib")
    assert short_message("app was refused with made@up7 at db.test") == "app was refused with *** at db.test"


@pytest.mark.parametrize(
    "message",
    [
        "assert password == 'expected', in /run/secrets/db with false",
        "Invalid token: expired; Authorization: missing; the task-list-of-the-librarians-desk is empty",
        "GET http://localhost:3000/readers/an@example.test gave 404 for the monkey business",
    ],
)
def test_other_words_stay(monkeypatch, message):
    monkeypatch.setenv("DB_PASSWORD_FILE", "/run/secrets/db")
    monkeypatch.setenv("HIDE_PASSWORD", "false")
    monkeypatch.setenv("MONKEY", "business")
    assert short_message(message) == message


def test_one_secret_does_not_hide_another(monkeypatch):
    monkeypatch.setenv("POSTGRES_PASSWORD", "password")
    monkeypatch.setenv("MAIL_PASSWORD", "two words")
    assert short_message("password=made-up and token=two words") == "***=*** and token=***"


def test_a_secret_where_the_message_is_cut_leaves_no_half(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", FILL)
    assert "Zq7" not in short_message(f"{'x' * 290} {FILL} and so on")


def shown(uclens):
    uclens("trace", "--html", "page.html")
    said = [uclens("trace", *flags).out for flags in ((), ("--markdown",), ("--json",))]
    return [*said, Path("page.html").read_text(encoding="utf-8")]


def test_nothing_that_is_kept_or_shown_has_one(loans, uclens, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", FILL)
    failure = case("SC1", "fail").replace('"4 is not 3"', quoteattr(f"app was refused with {FILL}"))
    report = junit(failure, case(f"test_connect[{FILL}]"))
    ran = uclens("results", report)
    report.unlink()
    monkeypatch.delenv("DB_PASSWORD")
    assert "app was refused with ***" in ran.out
    assert FILL not in str([ran, shown(uclens), snapshot(loans)])


def test_one_that_an_earlier_release_stored_is_not_shown(loans, uclens):
    record(ledger_of(loans, UC), "SC1", dev_selftest="fail", dev_selftest_at="2026-01-02")
    content = read_feature(feature_of(loans, UC).read_text(encoding="utf-8")).scenarios[0].content
    stored = {"step": "", "message": f"no postgres://app:{FILL}@db.test"}
    write(loans / f".trace/failures/web-{content}.json", json.dumps(stored))
    assert "postgres://app:***@db.test" in shown(uclens)[0]
    assert FILL not in str(shown(uclens))


@pytest.mark.parametrize("padding", [0, 30_000])
def test_nor_is_one_in_the_output_of_a_test_command(loans, uclens, monkeypatch, padding):
    monkeypatch.setenv("DB_PASSWORD", FILL)
    lines = json.dumps(f"{'.' * padding}\nrefused {FILL} and ghp_{'Y' * 36}")
    write(loans / "run.py", f"print({lines}); raise SystemExit(3)")
    configure(loans, f'"{sys.executable}" run.py', "reports/*.xml")
    assert "refused *** and ***" in uclens("test", "--yes").out


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".env", f"DB_PASSWORD={FILL}\n"),
        (".env.test", f'\ufeffexport DB_PASSWORD = "{FILL}" # Mật khẩu\r\nDEBUG\r\n'),
        ("api/.env.local", f"no variable at all\nDATABASE_URL='postgres://app:{FILL}@db.test'\n"),
    ],
    ids=["plain", "from Windows", "of a service"],  # pytest puts a test's id into the environment.
)
def test_one_that_only_an_env_file_has_is_masked_too(loans, uclens, name, text):
    write(loans / name, text)
    write(loans / ".env.example", "DB_PASSWORD=refused\n")
    failure = case("SC1", "fail").replace('"4 is not 3"', quoteattr(f"app was refused with {FILL}"))
    report = write(loans / "api/reports/junit.xml", "")
    junit(failure, case(f"test_connect[{FILL}]")).replace(report)
    ran = uclens("results", report, "--json")
    report.unlink()
    (loans / name).unlink()
    assert "app was refused with ***" in ran.err
    assert ran.json["unmatched"][0].endswith("test_connect[***]")
    assert FILL not in str([ran, shown(uclens), snapshot(loans)])


def test_a_services_env_file_counts_wherever_its_report_lies(loans, uclens):
    settings = json.loads((loans / CONTEXT).read_text(encoding="utf-8"))
    write(loans / CONTEXT, json.dumps(settings | {"services": {"lending": "services/api"}}))
    write(loans / "services/api/.env", f"DB_PASSWORD={FILL}")
    failure = case("SC1", "fail").replace("4 is not 3", f"refused with {FILL}")
    assert "refused with ***" in uclens("results", junit(failure)).out


@pytest.mark.parametrize("padding", [0, 30_000])
def test_and_so_it_is_in_the_output_of_a_test_command_which_keeps_its_variables(
    loans, uclens, monkeypatch, padding
):
    write(loans / ".env", f"DB_PASSWORD={FILL}\n")
    monkeypatch.setenv("FOR_THE_APP", FILL)
    write(
        loans / "run.py",
        f"import os; print('.' * {padding}); print('refused', os.environ['FOR_THE_APP']); 1 / 0",
    )
    configure(loans, f'"{sys.executable}" -u run.py', "reports/*.xml")
    assert "refused ***" in uclens("test", "--yes").out
