import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { carriedIn, offerCommand } from "../src/setup/carried";
import { locate } from "../src/setup/locate";
import type { Machine } from "../src/setup/machine";
import { bundleAndStorage, failing, fakeMachine, onWindows, uclens } from "./fakeMachine";

const PYTHON = "/x/server/python/bin/python3.11";
const PACKAGE = { "/x/server/LICENSES.txt": () => "", [PYTHON]: uclens("0.1.0") };
const WINDOWS_EXTENSION = "C:\\Users\\Nguyễn An\\x";
const WINDOWS_PACKAGE = { [`${WINDOWS_EXTENSION}\\server\\LICENSES.txt`]: () => "" };

async function located(t: TestContext, machine: Machine, setting = "") {
  const { storage } = await bundleAndStorage(t);
  const carried = await carriedIn(machine, "/x");
  return locate({ machine, storage, bundle: undefined, carried, setting, version: "0.1.0" });
}

async function terminalChanges(machine: Machine, extension: string, setting = "") {
  const changes: unknown[][] = [];
  const record =
    (kind: string) =>
    (...rest: unknown[]) =>
      void changes.push([kind, ...rest]);
  const variables = { clear: record("clear"), prepend: record("prepend"), append: record("append") };
  offerCommand(variables, { machine, carried: await carriedIn(machine, extension), setting });
  return changes;
}

test("the carried server comes before one on PATH", async (t) => {
  const { machine } = fakeMachine({ ...PACKAGE, "/usr/bin/uclens": uclens("0.1.0") });
  assert.deepEqual(await located(t, machine), {
    kind: "found",
    source: "package",
    launcher: { program: PYTHON, args: ["-I", "-m", "uclens"] },
  });
});

test("the setting comes before the carried server", async (t) => {
  const { machine } = fakeMachine({ ...PACKAGE, "/own/uclens": uclens("0.1.0") });
  assert.deepEqual(await located(t, machine, "/own/uclens"), {
    kind: "found",
    source: "setting",
    launcher: { program: "/own/uclens", args: [] },
  });
});

test("a carried server that does not run is reported with its cause", async (t) => {
  const { machine } = fakeMachine({ ...PACKAGE, [PYTHON]: failing("spawn EACCES") });
  assert.deepEqual(await located(t, machine), { kind: "carried-broken", cause: "spawn EACCES" });
});

test("Windows: the carried Python is python.exe", async () => {
  const { machine } = fakeMachine(WINDOWS_PACKAGE, onWindows(""));
  const carried = await carriedIn(machine, WINDOWS_EXTENSION);
  assert.equal(carried?.launcher.program, `${WINDOWS_EXTENSION}\\server\\python\\python.exe`);
});

test("the terminal's PATH begins with the carried command, also after a login shell has reset it", async () => {
  assert.deepEqual(await terminalChanges(fakeMachine(PACKAGE).machine, "/x"), [
    ["prepend", "PATH", "/x/server/bin:", { applyAtProcessCreation: true, applyAtShellIntegration: true }],
  ]);
});

test("Windows: PATH is changed only before the shell starts, so that Git Bash converts it", async () => {
  const { machine } = fakeMachine(WINDOWS_PACKAGE, onWindows(""));
  const options = { applyAtProcessCreation: true, applyAtShellIntegration: false };
  assert.deepEqual(await terminalChanges(machine, WINDOWS_EXTENSION), [
    ["prepend", "PATH", `${WINDOWS_EXTENSION}\\server\\bin;`, options],
  ]);
});

test("with a server of their own, the user's uclens comes first in the terminal", async () => {
  const [change] = await terminalChanges(fakeMachine(PACKAGE).machine, "/x", "/own/uclens");
  assert.deepEqual(change?.slice(0, 3), ["append", "PATH", ":/x/server/bin"]);
});

test("the plain package takes back what a platform's package put on PATH", async () => {
  assert.deepEqual(await terminalChanges(fakeMachine({}).machine, "/x"), [["clear"]]);
});
