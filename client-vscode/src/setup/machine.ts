import { execFile } from "node:child_process";
import { lstat } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";

export interface Command {
  program: string;
  args: string[];
}

export interface RunOptions {
  cwd?: string;
  signal?: AbortSignal;
  seconds?: number;
}

/** What finding and installing the server needs of the computer. It is an interface so that tests can play Windows. */
export interface Machine {
  windows: boolean;
  home: string;
  env: Record<string, string | undefined>;
  /** Folders whose programs must not run: those of an untrusted workspace. */
  distrusted: string[];
  isFile(file: string): Promise<boolean>;
  /** Resolves with standard output, and rejects with the last thing that the program said. */
  run(command: Command, options?: RunOptions): Promise<string>;
  log(line: string): void;
}

export function pathsOf(machine: Machine): path.PlatformPath {
  return machine.windows ? path.win32 : path.posix;
}

export function withArgs(command: Command, ...args: string[]): Command {
  return { program: command.program, args: [...command.args, ...args] };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Returns the real computer. Programs start in `cwd`, which must be our own folder, because Python, uv and Windows
 * all load files from the working folder.
 */
export function thisMachine(cwd: string, distrusted: string[], log: (line: string) => void): Machine {
  return {
    windows: process.platform === "win32",
    home: homedir(),
    env: process.env,
    distrusted,
    log,
    // `stat` fails on the aliases through which Windows offers Python from its Store.
    isFile: (file) =>
      lstat(file).then(
        (found) => !found.isDirectory(),
        () => false,
      ),
    run: ({ program, args }, { seconds = 30, signal, cwd: folder = cwd } = {}) =>
      new Promise((resolve, reject) => {
        log(`> ${[program, ...args].join(" ")}`);
        const options = { cwd: folder, signal, timeout: seconds * 1000, windowsHide: true, maxBuffer: 2 ** 26 };
        const child = execFile(program, args, options, (error, stdout, stderr) => {
          const said = `${stdout}\n${stderr}`.trim();
          if (said) log(said);
          if (error) reject(new Error(causeIn(said) ?? error.message));
          else resolve(stdout);
        });
        child.stdin?.end();
      }),
  };
}

/**
 * Picks the line of a program's output that says why it failed. An `error` line comes before the last line, because
 * pip ends with notices and uv with hints.
 */
function causeIn(output: string): string | undefined {
  const lines = output.split(/\r?\n/).filter((line) => line.trim());
  return (lines.findLast((line) => /^\s*error\b/i.test(line)) ?? lines.at(-1))?.trim();
}
