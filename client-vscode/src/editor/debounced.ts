export interface Debounced {
  call: () => void;
  dispose: () => void;
}

/** Runs `action` once for a burst of calls. A steady stream of calls cannot hold it off. */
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
