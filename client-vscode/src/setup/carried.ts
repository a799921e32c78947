/** Finds the Python and the server inside a platform's package, and offers that server to the terminal. */

import type { EnvironmentVariableCollection } from "vscode";
import { type Command, type Machine, pathsOf } from "./machine";
import { throughPython } from "./programs";

export interface Carried {
  launcher: Command;
  /** The folder that holds the `uclens` command and nothing else, so that it can go on PATH. */
  commandFolder: string;
}

/**
 * Returns the server that this package carries, or undefined in the plain package. It looks for the licence file,
 * not for Python, so that a program that a virus scanner has removed is reported as broken.
 */
export async function carriedIn(machine: Machine, extension: string): Promise<Carried | undefined> {
  const inServer = (...names: string[]) => pathsOf(machine).join(extension, "server", ...names);
  if (!(await machine.isFile(inServer("LICENSES.txt")))) return undefined;
  const python = machine.windows ? inServer("python", "python.exe") : inServer("python", "bin", "python3.11");
  return { launcher: throughPython(python), commandFolder: inServer("bin") };
}

type Variables = Pick<EnvironmentVariableCollection, "clear" | "prepend" | "append">;

/** Puts the carried `uclens` on the PATH of new terminals: last, if the user has chosen a server of their own. */
export function offerCommand(
  variables: Variables,
  { machine, carried, setting }: { machine: Machine; carried: Carried | undefined; setting: string },
): void {
  if (carried === undefined) return variables.clear();
  const { delimiter } = pathsOf(machine);
  // A login shell may reset PATH, so it is set again afterwards. Not on Windows: Git Bash would get it unconverted.
  const options = { applyAtProcessCreation: true, applyAtShellIntegration: !machine.windows };
  if (setting.trim()) variables.append("PATH", delimiter + carried.commandFolder, options);
  else variables.prepend("PATH", carried.commandFolder + delimiter, options);
}
