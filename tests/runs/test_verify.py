"""A project's command is understood whatever it writes, and nothing of it outlives the run."""

import asyncio
import subprocess
import sys

import psutil
import pytest

from tests.support.system import WINDOWS
from uclens.agents import verify
from uclens.agents.verify import Verifier

LEAVES_A_CHILD = """\
import os, pathlib, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
pathlib.Path("pid.tmp").write_text(str(child.pid))
os.replace("pid.tmp", "pid")
"""
RUNS_THE_COMMAND = """\
import asyncio, pathlib, sys
from uclens.agents.verify import Verifier
asyncio.run(Verifier(sys.argv[1], pathlib.Path.cwd(), 300).run([]))
"""


def command_for(folder, source):
    (folder / "script.py").write_text(source, encoding="utf-8")
    return f'"{sys.executable}" script.py'


async def output_of(folder, source):
    result = await Verifier(command_for(folder, source), folder, 120).run([])
    assert result.failure == "", result.output
    return result.output


def writing(data):
    return f"import sys; sys.stdout.buffer.write({data!r})"


@pytest.mark.parametrize(
    ("code_page", "data", "text"),
    [
        ("cp1258", "sai số sách\r\nđủ".encode(), "sai số sách\nđủ"),
        ("cp1258", b"sai s\xf4\xec s\xe1ch\r\n" + "đủ".encode(), "sai số sách\nđủ"),
        ("cp850", b"Acc\x8as refus\x82", "Accès refusé"),
    ],
)
async def test_each_line_is_utf_8_or_in_the_code_page(tmp_path, monkeypatch, code_page, data, text):
    monkeypatch.setattr(verify, "LEGACY_ENCODING", code_page)
    assert await output_of(tmp_path, writing(data)) == text


@pytest.mark.skipif(not WINDOWS, reason="only Windows has a console's code page")
async def test_the_code_page_is_the_consoles(tmp_path):
    assert await output_of(tmp_path, writing("café".encode("oem"))) == "café"


async def test_a_python_runner_can_print_vietnamese(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("PYTHONUTF8", "0")
    assert await output_of(tmp_path, "print('sai số sách')") == "sai số sách"


async def test_a_cut_through_a_letter_spoils_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(verify, "LEGACY_ENCODING", "cp437")
    output = await output_of(tmp_path, writing(("ố" * 9_000 + "\n").encode()))
    assert set(output.replace("\n[...]\n", "")) == {"ố"}


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.02)


async def test_a_child_whose_parent_has_ended_is_ended_too(tmp_path):
    await output_of(tmp_path, LEAVES_A_CHILD)
    await until(lambda: not is_alive(int((tmp_path / "pid").read_text())))


@pytest.mark.skipif(not WINDOWS, reason="elsewhere, a process is asked to end before it is killed")
async def test_children_do_not_outlive_a_killed_uclens(tmp_path):
    command = command_for(tmp_path, LEAVES_A_CHILD + "time.sleep(300)")
    with subprocess.Popen([sys.executable, "-c", RUNS_THE_COMMAND, command], cwd=tmp_path) as uclens:
        await until((tmp_path / "pid").exists)
        uclens.kill()
    await until(lambda: not is_alive(int((tmp_path / "pid").read_text())))
