import assert from "node:assert/strict";
import { realpathSync } from "node:fs";
import { test } from "node:test";
import { type Command, type Machine, thisMachine } from "../src/setup/machine";
import { findPythons, findUv, isCompatible, programsNamed, pythonIn } from "../src/setup/programs";
import { failing, fakeMachine, onWindows, python, scratch, uclens } from "./fakeMachine";

async function pythons(machine: Machine): Promise<Command[]> {
  const found = [];
  for await (const each of findPythons(machine)) found.push(each);
  return found;
}

test("Windows: Path in any case, with quotes, spaces and a share", async () => {
  const files = ["C:\\Program Files\\Công cụ\\uclens.exe", "\\\\nas\\tools\\uclens.exe"];
  const programs = Object.fromEntries([...files, "D:\\bin\\uclens.cmd"].map((file) => [file, uclens("0.1.0")]));
  const { machine } = fakeMachine(programs, onWindows('D:\\bin;"C:\\Program Files\\Công cụ\\";;\\\\nas\\tools'));
  assert.deepEqual(await programsNamed(machine, "uclens"), files);
});

test("relative entries of PATH are never searched", async () => {
  const programs = { uclens: uclens("0.1.0"), "bin/uclens": uclens("0.1.0") };
  assert.deepEqual(await programsNamed(fakeMachine(programs, { env: { PATH: ".::bin" } }).machine, "uclens"), []);
});

test("programs inside an untrusted workspace are passed over, whatever the drive letter's case", async () => {
  const programs = { "C:\\shop\\.venv\\uclens.exe": uclens("0.1.0"), "C:\\shop-tools\\uclens.exe": uclens("0.1.0") };
  const { machine } = fakeMachine(programs, {
    ...onWindows("C:\\shop\\.venv;C:\\shop-tools"),
    distrusted: ["c:\\Shop"],
  });
  assert.deepEqual(await programsNamed(machine, "uclens"), ["C:\\shop-tools\\uclens.exe"]);
});

test("Windows: the py launcher is used, and the Store's placeholder is not", async () => {
  const programs = {
    "C:\\Windows\\py.exe": python(12),
    "C:\\WindowsApps\\python.exe": failing("Python was not found"),
  };
  const { machine } = fakeMachine(programs, onWindows("C:\\WindowsApps;C:\\Windows"));
  assert.deepEqual(await pythons(machine), [{ program: "C:\\Windows\\py.exe", args: ["-3"] }]);
});

test("Windows: what was installed after the editor started is found off PATH", async () => {
  const program = "C:\\Users\\Nguyễn An\\AppData\\Local\\Programs\\Python\\Python313\\python.exe";
  const uv = "C:\\Users\\Nguyễn An\\.local\\bin\\uv.exe";
  const { machine } = fakeMachine({ [program]: python(13), [uv]: () => "" }, onWindows("C:\\Windows"));
  assert.deepEqual(await pythons(machine), [{ program, args: [] }]);
  assert.equal(await findUv(machine), uv);
});

test("an old Python is passed over, and one Python under two names counts once", async () => {
  const programs = { "/usr/bin/python3": python(10), "/usr/bin/python3.11": python(11), "/bin/python3.11": python(11) };
  assert.deepEqual(await pythons(fakeMachine(programs).machine), [{ program: "/usr/bin/python3.11", args: [] }]);
});

test("an environment's Python is where each system puts it", () => {
  assert.equal(pythonIn(fakeMachine({}, onWindows("")).machine, "c:\\a b\\env"), "c:\\a b\\env\\Scripts\\python.exe");
  assert.equal(pythonIn(fakeMachine({}).machine, "/a b/env"), "/a b/env/bin/python");
});

test("a server fits if it has our minor version and at least our patch", () => {
  const versions = ["0.1.1", "0.1.2", "0.1.10", "0.1.3.dev1", "0.2.2", "0.10.2", "1.1.2"];
  assert.deepEqual(
    versions.filter((each) => isCompatible(each, "0.1.2")),
    ["0.1.2", "0.1.10", "0.1.3.dev1"],
  );
});

test("a real program runs in our folder, with no shell, and fails with its own error line", async (t) => {
  const folder = scratch(t);
  const machine = thisMachine(folder, [], () => undefined);
  const node = (code: string, ...args: string[]) =>
    machine.run({ program: process.execPath, args: ["-e", code, ...args] });
  assert.equal(await node("console.log(process.cwd(), process.argv[1])", "a & $b"), `${realpathSync(folder)} a & $b\n`);
  await assert.rejects(node("console.error('ERROR: no network\\n[notice] update pip'); process.exit(1)"), {
    message: "ERROR: no network",
  });
});
