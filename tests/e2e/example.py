"""Places in `examples/shop`, and the ways that tests prepare it."""

import re
import subprocess
import sys

from tests.e2e.code_server import clean_environment

PAY = "specs/checkout/pay/SHOP-12-pay.md"
POINTS = "specs/loyalty/tich-diem/SHOP-15-tich-diem.md"
GENERATE = "Generate BDD for this UC"
OFFLINE = re.compile("offline", re.I)


def features(shop, uc_id):
    """From the project's root."""
    return [path.relative_to(shop).as_posix() for path in shop.glob(f"specs/**/{uc_id}-*.feature")]


def draft(shop, uc_id):
    """Drafts one of the payment PRD's features from the command line, and gives its path."""
    command = [sys.executable, "-m", "uclens", "generate-bdd", PAY, "--uc", uc_id, "--offline", "--yes"]
    subprocess.run(command, cwd=shop, env=clean_environment(shop.parent), check=True)
    [feature] = features(shop, uc_id)
    return feature


def rewrite(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")
