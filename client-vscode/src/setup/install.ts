import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { type Command, type Machine, messageOf, withArgs } from "./machine";
import { findPythons, findUv, pythonIn, throughPython, versionOf } from "./programs";
import type { Bundle, Storage } from "./storage";

export type Step = "environment" | "packages" | "check";

export type Installed =
  | { kind: "installed"; launcher: Command }
  | { kind: "no-python" }
  | { kind: "cancelled" }
  | { kind: "failed"; cause: string };

interface Installer {
  create(folder: string): Command;
  pip(python: string): Command;
}

const STEP_SECONDS = 15 * 60;
/**
 * How many installers may try to download. A second Python may have wheels that the first lacks, but after two
 * failures the network is the likely cause.
 */
const MOST_DOWNLOADS = 2;

/** Installs the bundled wheel into a new environment. It tries uv and then each Python, until one succeeds. */
export async function install(
  machine: Machine,
  storage: Storage,
  bundle: Bundle,
  onStep: (step: Step) => void,
  signal: AbortSignal,
): Promise<Installed> {
  let outcome: Installed = { kind: "no-python" };
  let downloads = 0;
  for await (const installer of installers(machine)) {
    const folder = await storage.begin();
    const python = pythonIn(machine, folder);
    const options = { signal, seconds: STEP_SECONDS };
    try {
      onStep("environment");
      await machine.run(installer.create(folder), options);
      onStep("packages");
      downloads += 1;
      // Named from inside the folder, because uv splits a constraints path at its spaces.
      await copyFile(bundle.constraints, join(folder, "constraints.txt"));
      const pip = withArgs(installer.pip(python), "-c", "constraints.txt", bundle.wheel);
      await machine.run(pip, { ...options, cwd: folder });
      onStep("check");
      await versionOf(machine, throughPython(python), signal);
      await storage.finish(folder, bundle);
      await storage.sweep(folder);
      return { kind: "installed", launcher: throughPython(python) };
    } catch (error) {
      await storage.discard(folder);
      if (signal.aborted) return { kind: "cancelled" };
      outcome = { kind: "failed", cause: messageOf(error) };
      if (downloads >= MOST_DOWNLOADS) break;
    }
  }
  return outcome;
}

async function* installers(machine: Machine): AsyncGenerator<Installer> {
  const uv = await findUv(machine);
  if (uv !== undefined) {
    yield {
      create: (folder) => ({ program: uv, args: ["venv", "--no-project", "--python", ">=3.11", folder] }),
      pip: (python) => ({ program: uv, args: ["pip", "install", "--compile-bytecode", "--python", python] }),
    };
  }
  for await (const base of findPythons(machine)) {
    yield {
      create: (folder) => withArgs(base, "-I", "-m", "venv", folder),
      pip: (python) => ({
        program: python,
        args: ["-I", "-m", "pip", "install", "--no-input", "--no-user", "--disable-pip-version-check"],
      }),
    };
  }
}
