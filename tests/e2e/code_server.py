"""Real VS Code: code-server on loopback, with a fresh profile and the packaged extension."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import psutil

REPOSITORY = Path(__file__).parents[2]
EDITORS = Path(os.environ.get("UCLENS_EDITORS") or REPOSITORY / "build" / "editors")
VSIX = REPOSITORY / "dist" / "uclens.vsix"
LINUX_VSIX = REPOSITORY / "dist" / "uclens-linux-x64.vsix"
STAND_IN_MODEL = Path(__file__).parent / "stand_in_model"
USER_ONLY = ("uclens.apiBaseUrl", "uclens.provider")

QUIET_WORKBENCH = {
    "breadcrumbs.enabled": False,
    "chat.disableAIFeatures": True,
    "editor.acceptSuggestionOnEnter": "off",
    "editor.cursorBlinking": "solid",
    "editor.hover.above": False,
    "editor.minimap.enabled": False,
    "editor.stickyScroll.enabled": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "remote.autoForwardPorts": False,
    "security.workspace.trust.startupPrompt": "never",
    "terminal.integrated.gpuAcceleration": "off",
    "workbench.colorTheme": "Default Light Modern",
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.tips.enabled": False,
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
}
AS_INSTALLED = {
    "breadcrumbs.enabled": True,
    "editor.minimap.enabled": True,
    "editor.stickyScroll.enabled": True,
}
"""VS Code's defaults for what takes room from the text."""


def clean_environment(home):
    """No key, no uclens on PATH, and nothing from the developer's home folder but pip's mirror."""
    dropped = ("ANTHROPIC_", "XDG_", "VSCODE_", "VIRTUAL_ENV", "PYTHON")
    env = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    folders = [each for each in os.get_exec_path() if not shutil.which("uclens", path=each)]
    if (pip_settings := Path.home() / ".config/pip/pip.conf").exists():
        env.setdefault("PIP_CONFIG_FILE", str(pip_settings))
    # VSCODE_CLI keeps VS Code from replacing this environment with a login shell's.
    env |= {"VSCODE_CLI": "1", "EXTENSIONS_GALLERY": "{}"}
    return env | {"HOME": str(home), "PATH": os.pathsep.join(folders)}


def without_python(home):
    """A PATH that has a shell and little else, and installers that may not use an index."""
    (programs := home / "programs").mkdir()
    for name in ("bash", "sh", "cut", "env", "grep", "id", "ps", "sed", "tr", "uname"):
        if found := shutil.which(name):
            (programs / name).symlink_to(found)
    offline = {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}
    return clean_environment(home) | offline | {"PATH": str(programs), "SHELL": str(programs / "bash")}


class CodeServer:
    def __init__(self, home, extensions):
        self.home = home
        self.env = clean_environment(home)
        self.data = home / "data"
        self.storage = self.data / "User/globalStorage/uclens.uclens"
        self.log = home / "code-server.log"
        self.process = self.address = None
        self.command = [
            EDITORS / "bin/node",
            EDITORS / "share/code-server/out/node/entry.js",
            *("--user-data-dir", self.data, "--extensions-dir", extensions),
        ]

    def install_extensions(self):
        model = self.home / "stand-in-model.vsix"
        with ZipFile(model, "w") as package:
            for file in STAND_IN_MODEL.iterdir():
                package.write(file, f"extension/{file.name}")
        self.install(VSIX, model)

    def install(self, *packages):
        options = [f"--install-extension={package}" for package in packages]
        subprocess.run([*self.command, *options], env=self.env, check=True, timeout=180)

    def configure(self, settings):
        """For the next window. It is a remote one, so `settings` are the machine's where they may be."""
        user = {key: value for key, value in settings.items() if key in (*USER_ONLY, *QUIET_WORKBENCH)}
        machine = {key: value for key, value in settings.items() if key not in user}
        for scope, values in {"User": QUIET_WORKBENCH | user, "Machine": machine}.items():
            (self.data / scope).mkdir(parents=True, exist_ok=True)
            (self.data / scope / "settings.json").write_text(json.dumps(values))

    def start(self, *, trusted):
        flags = ["telemetry", "update-check", "getting-started-override", "proxy"]
        flags += ["workspace-trust"] if trusted else []
        command = [*self.command, "--bind-addr", "127.0.0.1:0", "--auth", "none"]
        with self.log.open("w") as log:
            self.process = psutil.Popen(
                command + [f"--disable-{flag}" for flag in flags],
                env=self.env,
                cwd=self.home,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + 90
        while self.process.poll() is None and time.monotonic() < deadline:
            if address := re.search(r"listening on (http://127\.0\.0\.1:\d+)", self.log.read_text()):
                self.address = address[1]
                return
            time.sleep(0.1)
        raise RuntimeError(f"code-server did not start:\n{self.log.read_text()}")

    def language_servers(self):
        return self.started("serve", "--stdio")

    def started(self, *last_words):
        found = []
        for child in self.process.children(recursive=True):
            with suppress(psutil.Error):
                if tuple(child.cmdline()[-len(last_words) :]) == last_words:
                    found.append(child)
        return found

    def extension_log(self):
        return "\n".join(path.read_text() for path in self.data.glob("logs/**/uclens.uclens/*.log"))

    def forget_windows(self):
        """A closed window's extension host would wait hours for it to come back."""
        for child in self.process.children() if self.process else []:
            for host in child.children():
                with suppress(psutil.Error):
                    if "--type=extensionHost" in host.cmdline():
                        _kill_family(host)
        for log in self.data.glob("logs/**/uclens.uclens/*.log"):
            log.unlink()

    def stop(self):
        if self.process is not None and self.process.poll() is None:
            _kill_family(self.process)
            self.process.wait(10)


def _kill_family(parent):
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
