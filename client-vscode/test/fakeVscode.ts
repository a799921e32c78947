/** Stands in for the `vscode` module, which exists only inside the editor. It has just what the tests reach. */

/** What the user has set or will type. Tests change it. */
export const user = {
  settings: {} as Record<string, unknown>,
  typed: undefined as string | undefined,
};

export const env = { language: "en", remoteName: undefined as string | undefined };

export const workspace = {
  workspaceFolders: [] as string[],
  getConfiguration: () => ({ get: (key: string) => user.settings[key] }),
};

/** The data provider of the tree view that was made last. */
export const views = { provider: undefined as unknown };

export const commands = { registerCommand: () => undefined, executeCommand: () => undefined };

export class EventEmitter {
  fire = () => undefined;
}

export const window = {
  createTreeView: (_id: string, options: { treeDataProvider: unknown }) => (views.provider = options.treeDataProvider),
  showInputBox: () => Promise.resolve(user.typed),
  showInformationMessage: () => Promise.resolve(undefined),
  setStatusBarMessage: () => undefined,
};

export const Uri = { parse: (text: string) => text };
export const TestRunProfileKind = { Run: 1 };
export const Disposable = {
  from: (...all: { dispose(): void }[]) => ({ dispose: () => all.forEach((own) => own.dispose()) }),
};

/** A value whose fields no test reads. */
class Opaque {
  readonly isOpaque = true;
}
export { Opaque as Location, Opaque as Position, Opaque as Range, Opaque as TestMessage, Opaque as TestRunRequest };
export { Opaque as ThemeColor, Opaque as ThemeIcon, Opaque as TreeItem };

/** What the Testing view has been given. Each run is the list of what was reported in it, such as `passed SC1`. */
export const testing = {
  items: new Map<string, FakeTestItem>(),
  runs: [] as string[][],
  resolve: (): unknown => undefined,
  run: undefined as ((request: object, token: object) => Promise<void>) | undefined,
};

interface FakeTestItem {
  id: string;
  label: string;
}

export const tests = {
  createTestController() {
    const collection = {
      replace: (items: FakeTestItem[]) => items.forEach((item) => testing.items.set(item.label, item)),
    };
    const controller = {
      items: collection,
      resolveHandler: (): unknown => undefined,
      createTestItem: (id: string, label: string) => ({ id, label, children: collection }),
      createRunProfile: (_name: string, _kind: number, run: typeof testing.run) => (testing.run = run),
      createTestRun() {
        const reported: string[] = [];
        testing.runs.push(reported);
        const states = ["started", "passed", "failed", "skipped"].map(
          (state) => [state, ({ label }: FakeTestItem) => reported.push(`${state} ${label}`)] as const,
        );
        return { ...Object.fromEntries(states), appendOutput: () => undefined, end: () => undefined };
      },
      dispose: () => testing.items.clear(),
    };
    testing.resolve = () => controller.resolveHandler();
    return controller;
  },
};
