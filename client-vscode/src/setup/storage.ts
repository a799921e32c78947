/**
 * The servers that the extension installed. Each attempt has a folder of its own, so two windows never
 * write to one environment, and a folder counts only once its last file, the marker, is there.
 */

import { createHash } from "node:crypto";
import { mkdir, mkdtemp, readFile, readdir, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";

const MARKER = "uclens-ready";
const LONGEST_INSTALL_MS = 60 * 60 * 1000;

export interface Bundle {
  wheel: string;
  constraints: string;
  /** A hash that changes whenever the wheel or a pinned version does. */
  fingerprint: string;
}

export interface Environment {
  folder: string;
  /** The fingerprint of the bundle that it was made from, or undefined while the install is unfinished. */
  fingerprint: string | undefined;
  modified: number;
}

export async function readBundle(folder: string): Promise<Bundle | undefined> {
  const name = (await readdir(folder).catch(() => [])).find((each) => /^uclens-.*\.whl$/.test(each));
  if (name === undefined) return undefined;
  const wheel = join(folder, name);
  const constraints = join(folder, "constraints.txt");
  const hash = createHash("sha256").update(await readFile(wheel));
  return { wheel, constraints, fingerprint: hash.update(await readFile(constraints)).digest("hex") };
}

export class Storage {
  constructor(private readonly root: string) {}

  /** Lists the installs, finished or not, with the newest first. */
  async environments(): Promise<Environment[]> {
    const names = (await readdir(this.root).catch(() => [])).filter((name) => name.startsWith("env-"));
    const found = await Promise.all(names.map((name) => describe(join(this.root, name))));
    return found.filter((each) => each !== undefined).sort((a, b) => b.modified - a.modified);
  }

  async begin(): Promise<string> {
    await mkdir(this.root, { recursive: true });
    return mkdtemp(join(this.root, "env-"));
  }

  async finish(folder: string, bundle: Bundle): Promise<void> {
    await writeFile(join(folder, MARKER), bundle.fingerprint);
  }

  /**
   * Deletes an install. Windows refuses while a program in it runs, so the marker goes first and `sweep` does the
   * rest.
   */
  async discard(folder: string): Promise<void> {
    try {
      await rm(join(folder, MARKER), { force: true });
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    } catch {
      return;
    }
  }

  /**
   * Deletes old installs. It spares the previous one and any recent one, which another window may be running or
   * making.
   */
  async sweep(inUse: string, now = Date.now()): Promise<void> {
    const others = (await this.environments()).filter((each) => each.folder !== inUse);
    const previous = others.find((each) => each.fingerprint !== undefined);
    const stale = others.filter((each) => each !== previous && now - each.modified > LONGEST_INSTALL_MS);
    await Promise.all(stale.map((each) => this.discard(each.folder)));
  }
}

async function describe(folder: string): Promise<Environment | undefined> {
  const found = await stat(folder).catch(() => undefined);
  const fingerprint = await readFile(join(folder, MARKER), "utf8").catch(() => undefined);
  return found && { folder, fingerprint, modified: found.mtimeMs };
}
