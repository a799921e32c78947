/** How a server is started, and whether it is the right one. */

import { type Command, type Machine, pathsOf, withArgs } from "./machine";

/** `-I` keeps the working folder and PYTHONPATH from supplying a `uclens` of their own. */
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

/** The protocol between the two may change with the minor version; a later patch only fixes things. */
export function isCompatible(server: string, extension: string): boolean {
  const numbers = (version: string) => version.split(".").map((part) => parseInt(part, 10));
  const [major, minor, patch = 0] = numbers(server);
  const [ourMajor, ourMinor, ourPatch = 0] = numbers(extension);
  return major === ourMajor && minor === ourMinor && patch >= ourPatch;
}
