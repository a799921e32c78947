/** Finds programs, on PATH or where their installers put them, and asks them for their versions. */

import { type Command, type Machine, messageOf, pathsOf, withArgs } from "./machine";

const OLDEST_PYTHON = 11;
const PYTHON_MINORS = [14, 13, 12, 11];

export function variable(machine: Machine, name: string): string | undefined {
  const key = machine.windows ? Object.keys(machine.env).find((each) => each.toUpperCase() === name) : name;
  return machine.env[key ?? name];
}

export function unquoted(text: string): string {
  return text.trim().replace(/^"(.*)"$/, "$1");
}

/**
 * Finds every program called `name`, on PATH and then in `extraFolders`. Relative and distrusted folders are
 * skipped, because they could hold a workspace's own programs.
 */
export async function programsNamed(machine: Machine, name: string, extraFolders: string[] = []): Promise<string[]> {
  const paths = pathsOf(machine);
  const isInside = (folder: string, parent: string) => {
    const way = paths.relative(parent, folder);
    return way.split(paths.sep)[0] !== ".." && !paths.isAbsolute(way);
  };
  const files = [...(variable(machine, "PATH") ?? "").split(paths.delimiter).map(unquoted), ...extraFolders]
    .filter((folder) => paths.isAbsolute(folder) && !machine.distrusted.some((each) => isInside(folder, each)))
    // A `.cmd` or `.bat` would need a shell.
    .map((folder) => paths.join(folder, machine.windows ? `${name}.exe` : name));
  const unique = [...new Set(files)];
  const present = await Promise.all(unique.map((file) => machine.isFile(file)));
  return unique.filter((_file, index) => present[index]);
}

/**
 * Returns the folders where installers put uv and Python. An editor keeps the PATH that it started with, so what
 * was installed a minute ago is not on it.
 */
function usualFolders(machine: Machine): string[] {
  const paths = pathsOf(machine);
  const own = [paths.join(machine.home, ".local", "bin"), paths.join(machine.home, ".cargo", "bin")];
  if (!machine.windows) return [...own, "/opt/homebrew/bin", "/usr/local/bin"];
  const local = variable(machine, "LOCALAPPDATA") ?? paths.join(machine.home, "AppData", "Local");
  const pythons = ["Launcher", ...PYTHON_MINORS.map((minor) => `Python3${minor}`)];
  return [...own, ...pythons.map((folder) => paths.join(local, "Programs", "Python", folder))];
}

export async function findUv(machine: Machine): Promise<string | undefined> {
  return (await programsNamed(machine, "uv", usualFolders(machine)))[0];
}

/**
 * Yields each different Python 3.11 or later. It looks for the next one only when asked, as each look runs a
 * program.
 */
export async function* findPythons(machine: Machine): AsyncGenerator<Command> {
  const versioned = PYTHON_MINORS.map((minor) => `python3.${minor}`);
  const names = machine.windows ? ["py", "python", "python3"] : ["python3", "python", ...versioned];
  const seen = new Set<string>();
  for (const name of names) {
    for (const program of await programsNamed(machine, name, usualFolders(machine))) {
      const python = { program, args: name === "py" ? ["-3"] : [] };
      const identity = await identify(machine, python);
      if (identity !== undefined && !seen.has(identity)) {
        seen.add(identity);
        yield python;
      }
    }
  }
}

async function identify(machine: Machine, python: Command): Promise<string | undefined> {
  const question = "import sys; print(*sys.version_info[:2], ascii(sys.base_prefix))";
  try {
    const answer = (await machine.run(withArgs(python, "-I", "-c", question))).trim();
    return Number(/^3 (\d+) /.exec(answer)?.[1]) >= OLDEST_PYTHON ? answer : undefined;
  } catch (error) {
    machine.log(`${python.program} is not a working Python: ${messageOf(error)}`);
    return undefined;
  }
}

/**
 * Returns the command that runs the server with a Python. `-I` keeps the working folder and PYTHONPATH from
 * supplying a `uclens` of their own.
 */
export function throughPython(python: string): Command {
  return { program: python, args: ["-I", "-m", "uclens"] };
}

export function pythonIn(machine: Machine, environment: string): string {
  return pathsOf(machine).join(environment, ...(machine.windows ? ["Scripts", "python.exe"] : ["bin", "python"]));
}

export async function versionOf(machine: Machine, launcher: Command, signal?: AbortSignal): Promise<string> {
  const output = await machine.run(withArgs(launcher, "--version"), { seconds: 60, signal });
  const version = /^uclens (\d+\.\d+\.\d+\S*)\s*$/m.exec(output)?.[1];
  if (version === undefined) throw new Error(`--version: ${output.trim().slice(0, 80)}`);
  return version;
}

/**
 * Tells whether a server fits the extension: it needs the same minor version, with which the protocol may change,
 * and at least the same patch.
 */
export function isCompatible(server: string, extension: string): boolean {
  const numbers = (version: string) => version.split(".").map((part) => parseInt(part, 10));
  const [major, minor, patch = 0] = numbers(server);
  const [ourMajor, ourMinor, ourPatch = 0] = numbers(extension);
  return major === ourMajor && minor === ourMinor && patch >= ourPatch;
}
