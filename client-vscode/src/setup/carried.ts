/** The Python and the server inside a platform's package, as tools/packages lays them out. */

import { throughPython } from "./launcher";
import { type Command, type Machine, pathsOf } from "./machine";

export interface Carried {
  launcher: Command;
  /** Holds `uclens` and nothing else. */
  commandFolder: string;
}

/** Undefined in the plain package. It looks for a plain file, as a virus scanner may have taken a program. */
export async function carriedIn(machine: Machine, extension: string): Promise<Carried | undefined> {
  const inServer = (...names: string[]) => pathsOf(machine).join(extension, "server", ...names);
  if (!(await machine.isFile(inServer("LICENSES.txt")))) return undefined;
  const python = machine.windows ? inServer("python", "python.exe") : inServer("python", "bin", "python3.11");
  return { launcher: throughPython(python), commandFolder: inServer("bin") };
}
