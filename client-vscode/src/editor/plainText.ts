/** Parts of VS Code read markup in ordinary strings. Text from a PRD passes through here first. */

/** A notification turns `[label](command:…)` into a link that runs the command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

/** The status bar and quick picks turn `$(name)` into an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}
