/** Turns a burst of events, such as keystrokes or a double click, into one action. */

import type { Target } from "../server/protocol";

const DOUBLE_CLICK_MS = 500;

export interface Debounced {
  call: () => void;
  dispose: () => void;
}

/**
 * Runs `action` once for a burst of calls. The wait starts at the first call, so a steady stream cannot hold it
 * off.
 */
export function debounced(action: () => unknown, milliseconds: number): Debounced {
  let timer: NodeJS.Timeout | undefined;
  return {
    call: () => {
      timer ??= setTimeout(() => {
        timer = undefined;
        action();
      }, milliseconds);
    },
    dispose: () => clearTimeout(timer),
  };
}

/**
 * Treats a double click as one click. Otherwise the second would run the command again, or land on the Cancel that
 * the first has just put in its place.
 */
export class Clicks {
  private last: { command: string; argument: string; subject: string; at: number; result: unknown } | undefined;

  constructor(private readonly now: () => number = Date.now) {}

  once(command: string, target: Target | undefined, run: () => unknown): unknown {
    const { last } = this;
    const [argument, subject] = [JSON.stringify(target), `${target?.uri} ${target?.ucId}`];
    if (last && this.now() - last.at < DOUBLE_CLICK_MS) {
      if (command === last.command && argument === last.argument) return last.result;
      if (command === "uclens.cancel" && subject === last.subject) return null;
    }
    const result = run();
    this.last = { command, argument, subject, at: this.now(), result };
    return result;
  }
}
