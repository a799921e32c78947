import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";
import type { Machine } from "../src/setup/machine";
import { Storage, readBundle } from "../src/setup/storage";

type Program = (args: string[]) => string;

/** A machine that has only `programs`. `anyOther` stands for the Python inside a new environment. */
export function fakeMachine(programs: Record<string, Program>, rest: Partial<Machine> = {}, anyOther?: Program) {
  const ran: string[][] = [];
  const machine: Machine = {
    windows: false,
    home: "/home/an",
    env: { PATH: "/usr/bin:/bin" },
    distrusted: [],
    isFile: (file) => Promise.resolve(file in programs),
    run: ({ program, args }) =>
      new Promise((resolve) => {
        ran.push([program, ...args]);
        resolve((programs[program] ?? anyOther ?? failing(`spawn ${program} ENOENT`))(args));
      }),
    log: () => undefined,
    ...rest,
  };
  return { machine, ran };
}

export function onWindows(path: string): Partial<Machine> {
  const home = "C:\\Users\\Nguyễn An";
  return { windows: true, home, env: { Path: path, LocalAppData: `${home}\\AppData\\Local` } };
}

export function failing(message: string): Program {
  return () => {
    throw new Error(message);
  };
}

export function python(minor: number, prefix = `/python3.${minor}`): Program {
  return (args) => (args.includes("-c") ? `3 ${minor} '${prefix}'\r\n` : "");
}

export function uclens(version: string): Program {
  return (args) => (args.includes("--version") ? `uclens ${version}\r\n` : "");
}

export function scratch(t: TestContext): string {
  const folder = mkdtempSync(join(tmpdir(), "uclens tệp "));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function bundleAndStorage(t: TestContext, wheel = "wheel") {
  const folder = scratch(t);
  mkdirSync(join(folder, "bundled"));
  writeFileSync(join(folder, "bundled", "uclens-0.1.0-py3-none-any.whl"), wheel);
  writeFileSync(join(folder, "bundled", "constraints.txt"), "pygls==3.0.0\n");
  return { bundle: (await readBundle(join(folder, "bundled")))!, storage: new Storage(join(folder, "servers")) };
}
