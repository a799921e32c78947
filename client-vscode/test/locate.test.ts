import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { locate } from "../src/setup/locate";
import type { Machine } from "../src/setup/machine";
import { bundleAndStorage, failing, fakeMachine, onWindows, uclens } from "./fakeMachine";

async function search(t: TestContext, machine: Machine, setting = "") {
  return { ...(await bundleAndStorage(t)), machine, carried: undefined, setting, version: "0.1.0" };
}

test("the setting comes before PATH, and ~ is the home folder", async (t) => {
  const { machine } = fakeMachine({ "/home/an/bin/uclens": uclens("0.1.0"), "/usr/bin/uclens": uclens("0.1.0") });
  assert.deepEqual(await locate(await search(t, machine, "~/bin/uclens")), {
    kind: "found",
    source: "setting",
    launcher: { program: "/home/an/bin/uclens", args: [] },
  });
});

test("Windows: a Python pasted with its quotes runs the module in isolation", async (t) => {
  const program = "C:\\Dự án\\venv\\Scripts\\Python.EXE";
  const { machine } = fakeMachine({ [program]: uclens("0.1.0") }, onWindows(""));
  assert.deepEqual(await locate(await search(t, machine, `"${program}"`)), {
    kind: "found",
    source: "setting",
    launcher: { program, args: ["-I", "-m", "uclens"] },
  });
});

test("a bad setting is reported although PATH has a server", async (t) => {
  const { machine } = fakeMachine({
    "/usr/bin/uclens": uclens("0.1.0"),
    "/old": uclens("0.0.9"),
    "/git": () => "git 2",
  });
  const outcome = async (setting: string) => locate(await search(t, machine, setting));
  assert.deepEqual(await outcome(".venv/bin/uclens"), { kind: "setting-not-absolute" });
  assert.deepEqual(await outcome("/old"), { kind: "setting-other-version", version: "0.0.9" });
  assert.deepEqual(await outcome("/gone"), { kind: "setting-broken", cause: "spawn /gone ENOENT" });
  assert.deepEqual(await outcome("/git"), { kind: "setting-broken", cause: "--version: git 2" });
});

test("on PATH, a server of another version gives way to the next", async (t) => {
  const { machine } = fakeMachine({ "/usr/bin/uclens": uclens("0.2.0"), "/bin/uclens": uclens("0.1.4") });
  assert.deepEqual(await locate(await search(t, machine)), {
    kind: "found",
    source: "PATH",
    launcher: { program: "/bin/uclens", args: [] },
  });
});

test("with no server anywhere, the user has yet to agree", async (t) => {
  assert.deepEqual(await locate(await search(t, fakeMachine({}).machine)), { kind: "absent", agreed: false });
});

test("an install counts only once it is finished", async (t) => {
  const where = await search(t, fakeMachine({}, {}, uclens("0.1.0")).machine);
  const folder = await where.storage.begin();
  assert.deepEqual(await locate(where), { kind: "absent", agreed: true });
  await where.storage.finish(folder, where.bundle);
  assert.deepEqual(await locate(where), {
    kind: "found",
    source: "storage",
    launcher: { program: `${folder}/bin/python`, args: ["-I", "-m", "uclens"] },
  });
});

test("a new wheel in the extension calls for a new install, without asking again", async (t) => {
  const where = await search(t, fakeMachine({}, {}, uclens("0.1.0")).machine);
  await where.storage.finish(await where.storage.begin(), where.bundle);
  const { bundle } = await bundleAndStorage(t, "a newer wheel");
  assert.deepEqual(await locate({ ...where, bundle }), { kind: "absent", agreed: true });
});

test("an install whose Python has gone is made again", async (t) => {
  const where = await search(t, fakeMachine({}, {}, failing("No Python at that path")).machine);
  await where.storage.finish(await where.storage.begin(), where.bundle);
  assert.deepEqual(await locate(where), { kind: "absent", agreed: true });
});
