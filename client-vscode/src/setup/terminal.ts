import type { EnvironmentVariableCollection } from "vscode";
import type { Carried } from "./carried";
import { type Machine, pathsOf } from "./machine";

export type Variables = Pick<EnvironmentVariableCollection, "clear" | "prepend" | "append">;

/** Puts the carried `uclens` on the PATH of new terminals: last, if the user has chosen a server of their own. */
export function offerCommand(
  variables: Variables,
  { machine, carried, setting }: { machine: Machine; carried: Carried | undefined; setting: string },
): void {
  if (carried === undefined) return variables.clear();
  const { delimiter } = pathsOf(machine);
  // A login shell may reset PATH, so it is set again afterwards. Git Bash would then get it in Windows' form.
  const options = { applyAtProcessCreation: true, applyAtShellIntegration: !machine.windows };
  if (setting.trim()) variables.append("PATH", delimiter + carried.commandFolder, options);
  else variables.prepend("PATH", carried.commandFolder + delimiter, options);
}
