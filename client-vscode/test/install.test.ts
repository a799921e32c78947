import assert from "node:assert/strict";
import { readFileSync, utimesSync } from "node:fs";
import { join, win32 } from "node:path";
import { type TestContext, test } from "node:test";
import { type Step, install } from "../src/setup/install";
import type { Machine } from "../src/setup/machine";
import { bundleAndStorage, failing, fakeMachine, onWindows, python, uclens } from "./fakeMachine";

async function installOn(t: TestContext, machine: Machine, stop = new AbortController()) {
  const { bundle, storage } = await bundleAndStorage(t);
  const steps: Step[] = [];
  const outcome = await install(machine, storage, bundle, (step) => steps.push(step), stop.signal);
  return { outcome, steps, bundle, left: await storage.environments() };
}

test("Windows: the py launcher makes the environment, and its own pip installs the pinned wheel", async (t) => {
  const { machine, ran } = fakeMachine(
    { "C:\\Windows\\py.exe": python(12) },
    onWindows("C:\\Windows"),
    uclens("0.1.0"),
  );
  const { outcome, steps, bundle, left } = await installOn(t, machine);
  const { folder, fingerprint } = left[0]!;
  const own = win32.join(folder, "Scripts", "python.exe");
  assert.deepEqual(outcome, { kind: "installed", launcher: { program: own, args: ["-I", "-m", "uclens"] } });
  assert.deepEqual(steps, ["environment", "packages", "check"]);
  assert.deepEqual(ran[1], ["C:\\Windows\\py.exe", "-3", "-I", "-m", "venv", folder]);
  assert.deepEqual(ran[2]?.slice(0, 5), [own, "-I", "-m", "pip", "install"]);
  assert.deepEqual(ran[2]?.slice(-3), ["-c", "constraints.txt", bundle.wheel]);
  assert.equal(readFileSync(join(folder, "constraints.txt"), "utf8"), "pygls==3.0.0\n");
  assert.equal(fingerprint, bundle.fingerprint);
});

test("uv comes first, and needs no Python", async (t) => {
  const { machine, ran } = fakeMachine(
    { "/usr/bin/uv": () => "", "/usr/bin/python3": python(12) },
    {},
    uclens("0.1.0"),
  );
  assert.equal((await installOn(t, machine)).outcome.kind, "installed");
  assert.deepEqual(
    ran.map((each) => each[1]),
    ["venv", "pip", "-I"],
  );
  assert.ok(ran.every(([program]) => program !== "/usr/bin/python3"));
});

test("a failing uv and a Python without venv give way to the next Python", async (t) => {
  const programs = {
    "/usr/bin/uv": failing("error: no download"),
    "/usr/bin/python3": (args: string[]) => (args.includes("venv") ? failing("no ensurepip") : python(11))(args),
    "/usr/bin/python3.13": python(13),
  };
  const { outcome, left } = await installOn(t, fakeMachine(programs, {}, uclens("0.1.0")).machine);
  assert.equal(outcome.kind, "installed");
  assert.equal(left.length, 1);
});

test("with only an old Python there is nothing to install with", async (t) => {
  const { outcome, left } = await installOn(t, fakeMachine({ "/usr/bin/python3": python(9) }).machine);
  assert.deepEqual([outcome, left], [{ kind: "no-python" }, []]);
});

test("without a network it gives up after two Pythons, with the cause, and leaves nothing", async (t) => {
  const programs = Object.fromEntries([11, 12, 13].map((minor) => [`/bin/python3.${minor}`, python(minor)]));
  const { outcome, steps, left } = await installOn(t, fakeMachine(programs, {}, failing("ERROR: no network")).machine);
  assert.deepEqual([outcome, left], [{ kind: "failed", cause: "ERROR: no network" }, []]);
  assert.equal(steps.filter((step) => step === "packages").length, 2);
});

test("a server that installs but does not answer is not kept", async (t) => {
  const { outcome, left } = await installOn(t, fakeMachine({ "/bin/python3": python(11) }, {}, () => "").machine);
  assert.deepEqual([outcome.kind, left], ["failed", []]);
});

test("cancelling tries no other Python and leaves nothing", async (t) => {
  const stop = new AbortController();
  const { machine } = fakeMachine({ "/bin/python3": python(11), "/bin/python3.12": python(12) }, {}, () => {
    stop.abort();
    throw new Error("aborted");
  });
  const { outcome, steps, left } = await installOn(t, machine, stop);
  assert.deepEqual([outcome, steps, left], [{ kind: "cancelled" }, ["environment", "packages"], []]);
});

test("sweeping spares the previous server and an install that may be under way", async (t) => {
  const { bundle, storage } = await bundleAndStorage(t);
  const make = async (hoursOld: number, finished: boolean) => {
    const folder = await storage.begin();
    if (finished) await storage.finish(folder, bundle);
    const time = new Date(Date.now() - hoursOld * 3_600_000);
    utimesSync(folder, time, time);
    return folder;
  };
  const spared = [await make(0.1, false), await make(5, true), await make(50, true)];
  await make(3, false);
  await make(500, true);
  await storage.sweep(spared[1]!);
  assert.deepEqual(
    (await storage.environments()).map((each) => each.folder),
    spared,
  );
});
