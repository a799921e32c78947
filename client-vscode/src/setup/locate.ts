import type { Carried } from "./carried";
import { type Command, type Machine, messageOf, pathsOf } from "./machine";
import { isCompatible, programsNamed, pythonIn, throughPython, unquoted, versionOf } from "./programs";
import type { Bundle, Storage } from "./storage";

export type Located =
  | { kind: "found"; launcher: Command; source: "setting" | "package" | "PATH" | "storage" }
  | { kind: "setting-not-absolute" }
  | { kind: "setting-broken"; cause: string }
  | { kind: "setting-other-version"; version: string }
  | { kind: "carried-broken"; cause: string }
  /**
   * There is no server. `agreed` is set if an older, broken or unfinished install shows that the user once said
   * yes.
   */
  | { kind: "absent"; agreed: boolean };

export interface Search {
  machine: Machine;
  storage: Storage;
  bundle: Bundle | undefined;
  carried: Carried | undefined;
  /** The setting `uclens.serverPath`. */
  setting: string;
  /** The extension's version. */
  version: string;
}

/**
 * Finds the server to run: the one in the user's setting, or else the one in this package. If that one fails, it is
 * reported and no other is tried. With neither, it looks on PATH and then in our own storage.
 */
export async function locate(search: Search): Promise<Located> {
  const { machine, storage, bundle, carried, setting, version } = search;
  if (setting.trim()) return fromSetting(search);
  if (carried !== undefined) return fromPackage(machine, carried);

  for (const program of await programsNamed(machine, "uclens")) {
    const launcher = { program, args: [] };
    if (await fits(machine, launcher, version)) return { kind: "found", launcher, source: "PATH" };
  }

  const environments = await storage.environments();
  for (const { folder, fingerprint } of environments) {
    if (bundle === undefined || fingerprint !== bundle.fingerprint) continue;
    const launcher = throughPython(pythonIn(machine, folder));
    if (await fits(machine, launcher, version)) {
      await storage.sweep(folder);
      return { kind: "found", launcher, source: "storage" };
    }
  }
  return { kind: "absent", agreed: environments.length > 0 };
}

async function fromSetting({ machine, setting, version }: Search): Promise<Located> {
  const paths = pathsOf(machine);
  const program = unquoted(setting).replace(/^~(?=[\\/])/, () => machine.home);
  if (!paths.isAbsolute(program)) return { kind: "setting-not-absolute" };
  const isPython = /^python[\d.]*(?:\.exe)?$/i.test(paths.basename(program));
  const launcher = isPython ? throughPython(program) : { program, args: [] };
  try {
    const found = await versionOf(machine, launcher);
    if (!isCompatible(found, version)) return { kind: "setting-other-version", version: found };
    return { kind: "found", launcher, source: "setting" };
  } catch (error) {
    return { kind: "setting-broken", cause: messageOf(error) };
  }
}

async function fromPackage(machine: Machine, { launcher }: Carried): Promise<Located> {
  try {
    await versionOf(machine, launcher);
    return { kind: "found", launcher, source: "package" };
  } catch (error) {
    return { kind: "carried-broken", cause: messageOf(error) };
  }
}

async function fits(machine: Machine, launcher: Command, version: string): Promise<boolean> {
  try {
    const found = await versionOf(machine, launcher);
    if (isCompatible(found, version)) return true;
    machine.log(`Passing over ${launcher.program}: it is version ${found}, and the extension is ${version}.`);
  } catch (error) {
    machine.log(`Passing over ${launcher.program}: ${messageOf(error)}`);
  }
  return false;
}
