"""Files, pipes and terminals, as Windows has them."""

import errno
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import LOYALTY
from uclens.cli.main import main
from uclens.cli.terminal import Terminal

UCLENS = (sys.executable, "-m", "uclens")


def redirected(*arguments, given=b"", **environment):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"} | environment
    return subprocess.run((*UCLENS, *arguments), env=environment, input=given, capture_output=True)


def test_redirected_output_keeps_every_letter(shop):
    assert "SHOP-15-UC1: Tích điểm" in redirected("trace", LOYALTY).stdout.decode()


def test_so_does_an_error(shop):
    assert "điểm.md" in redirected("check", "điểm.md").stderr.decode()


def test_so_does_the_help():
    assert "bắt đầu" in redirected("--help", LANG="vi").stdout.decode()


@pytest.mark.parametrize("language", ["en", "vi"])
def test_the_help_fits_one_screen(language):
    lines = redirected("--help", LANG=language).stdout.decode().splitlines()
    assert len(lines) <= 24
    assert [line for line in lines if len(line) > 80] == []


def test_json_and_redirected_input_keep_every_letter(shop):
    (shop / LOYALTY).rename((shop / LOYALTY).with_name("điểm.md"))
    plan = redirected("plan", "specs/loyalty/tich-diem/điểm.md", "--uc", "UC1", "--uc", "UC2", "--json")
    payload = json.dumps(json.loads(plan.stdout)["payloads"][0], ensure_ascii=False)
    assert "điểm.md" in payload
    assert redirected("agent", "-", "--offline", given=payload.encode("utf-8-sig")).returncode == 0


class LegacyTerminal(io.BytesIO):
    def isatty(self):
        return True


def on_a_legacy_terminal(monkeypatch, *arguments):
    screen = LegacyTerminal()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(screen, encoding="cp1252"))
    assert main(arguments) == 0
    return screen.getvalue().decode("cp1252")


def test_a_terminal_that_is_not_utf_8_shows_what_it_can(shop, monkeypatch):
    assert "SHOP-15-UC1: Tích ?i?m" in on_a_legacy_terminal(monkeypatch, "plan", LOYALTY)


def test_json_loses_nothing_there(shop, monkeypatch):
    plan = json.loads(on_a_legacy_terminal(monkeypatch, "plan", LOYALTY, "--json"))
    assert plan["use_cases"][1]["uc_name"] == "Dùng điểm khi thanh toán"


COMMANDS = [(("check", "--require-features"), 1), (("trace",), 0), (("--help",), 0)]


@pytest.mark.parametrize(("arguments", "status"), COMMANDS)
def test_a_reader_that_stops_early(shop, arguments, status):
    reading, writing = os.pipe()
    os.close(reading)
    ran = subprocess.run((*UCLENS, *arguments), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (ran.returncode, ran.stderr) == (status, b"")


class ClosedWindowsPipe(io.FileIO):
    def write(self, data):
        if os.path.sameopenfile(self.fileno(), self.original):
            raise OSError(errno.EINVAL, "Invalid argument")
        return len(data)


@pytest.mark.parametrize(("arguments", "status"), COMMANDS)
def test_windows_has_another_error_for_it(shop, tmp_path, monkeypatch, uclens, arguments, status):
    with (tmp_path / "pipe").open("wb") as original, ClosedWindowsPipe(tmp_path / "pipe", "w") as pipe:
        pipe.original = original.fileno()
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe))
        assert uclens(*arguments).code == status


def test_no_question_is_put_to_the_null_device(monkeypatch):
    with Path(os.devnull).open(encoding="utf-8") as nothing:
        monkeypatch.setattr(sys, "stdin", nothing)
        assert not Terminal().can_ask()


full_disk = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's device that is always full")


@full_disk
@pytest.mark.parametrize("arguments", [("check", "--format", "json"), ("trace",), ("--help",)])
def test_output_on_a_full_disk_is_an_error_of_one_line(shop, monkeypatch, arguments):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with Path("/dev/full").open("wb") as full:
        ran = subprocess.run((*UCLENS, *arguments), stdout=full, stderr=subprocess.PIPE)
    assert ran.returncode == 2
    assert ran.stderr == b"uclens: standard output cannot be written: No space left on device\n"


@full_disk
def test_progress_on_a_full_disk_stops_no_run(shop):
    arguments = ("generate-bdd", LOYALTY, "--offline", "--yes", "--json")
    with Path("/dev/full").open("wb") as full:
        ran = subprocess.run((*UCLENS, *arguments), stdout=subprocess.PIPE, stderr=full)
    assert ran.returncode == 0
    assert len(json.loads(ran.stdout)["results"]) == 2


@pytest.mark.parametrize(
    ("stream", "arguments", "status"),
    [
        ("stdout", ("check", "--format", "json"), 0),
        ("stdin", ("agent", "-"), 2),
        ("stderr", ("plan", "x"), 2),
    ],
)
def test_a_stream_that_the_caller_closed(shop, monkeypatch, uclens, stream, arguments, status):
    monkeypatch.setattr(sys, stream, None)
    ran = uclens(*arguments)
    getattr(sys, stream).close()
    assert (ran.code, ran.out) == (status, "")


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (OSError(errno.EIO, "Input/output error", "specs"), "specs: Input/output error"),
        (MemoryError, "out of memory"),
    ],
)
def test_a_failure_of_the_system_is_one_line(shop, monkeypatch, uclens, error, line):
    def fail(*_arguments, **_options):
        raise error

    monkeypatch.setattr(Path, "cwd", fail)
    ran = uclens("check")
    monkeypatch.undo()
    assert (ran.code, ran.err) == (2, f"uclens: {line}\n")
