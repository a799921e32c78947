/** Stands in for the `vscode` module, which exists only inside the editor. It has just what the tests reach. */

/** What the user has set or will type. Tests change it. */
export const user = {
  settings: {} as Record<string, unknown>,
  typed: undefined as string | undefined,
};

export const env = { language: "en", remoteName: undefined as string | undefined };

export const workspace = {
  getConfiguration: () => ({ get: (key: string) => user.settings[key] }),
};

export const window = {
  showInputBox: () => Promise.resolve(user.typed),
  showInformationMessage: () => Promise.resolve(undefined),
  setStatusBarMessage: () => undefined,
};
