"""Places in `examples/shop`, and the ways that tests prepare it."""

import subprocess
import sys

import yaml

from tests.e2e.code_server import REPOSITORY, clean_environment
from tests.support.messages_server import Reply

PAY = "specs/checkout/pay/SHOP-12-pay.md"
POINTS = "specs/loyalty/tich-diem/SHOP-15-tich-diem.md"
GENERATE = "Generate BDD for this UC"
OFFLINE = "Draft offline"


def features(shop, uc_id):
    """From the project's root."""
    return [path.relative_to(shop).as_posix() for path in shop.glob(f"specs/**/{uc_id}-*.feature")]


def replaying(name):
    """Answers each turn of a conversation with that turn of a model-written one."""
    turns = yaml.safe_load(
        (REPOSITORY / f"tests/codegen/conversations/{name}.yaml").read_text(encoding="utf-8")
    )

    def respond(request):
        turn = turns[len(request.body["messages"]) // 2]
        return Reply(turn.get("text", ""), [pair for call in turn.get("calls", []) for pair in call.items()])

    return respond


def generate(shop, *uc_ids, model=None, prd=PAY):
    """Features of a PRD from the command line, offline without a model. Gives the first's path."""
    command = [sys.executable, "-m", "uclens", "generate-bdd", prd, "--yes", *["--offline"] * (not model)]
    service = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": model.key} if model else {}
    env = clean_environment(shop.parent) | service
    subprocess.run(command + [f"--uc={uc_id}" for uc_id in uc_ids], cwd=shop, env=env, check=True)
    [feature] = features(shop, uc_ids[0])
    return feature


def rewrite(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")
