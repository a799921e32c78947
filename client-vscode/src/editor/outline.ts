/** Finds the parts of a feature that the editor dims, folds and scrolls to. Lines are counted from 0. */

export interface Lines {
  first: number;
  last: number;
}

/** Comments that follow one another and are all for tools. */
export interface ToolComments extends Lines {
  /** The line that stays in view when they are folded. They cannot be folded if it is their last. */
  head: number;
  /** What they are known by after a regeneration: their scenario's id, or else the name of the first. */
  key: string;
}

/** The `@uclens` comments that hold state. The names from `highest` on are those of format 1. */
const STATE = "format|state|prd|written|scenario|carried|highest|context|covered|uncovered|gone|scenarios|text";
const FOR_TOOLS = new RegExp(String.raw`^\s*#\s*(@trace\.\w+|@uclens\.(?:${STATE})\b)`);
const SCENARIO_ID = /\bSC-?\d+/;
const COVERS = /^\s*#\s*(?:@trace\.scenario: \S+ )?covers:/i;
const DOC_STRING = /^\s*("""|```)/;
const SCENARIO = /^\s*(?:Scenario(?: Outline| Template)?|Example|(?:Khung )?(?:tình huống|kịch bản)):/i;

export function toolComments(lines: readonly string[]): ToolComments[] {
  const runs: Lines[] = [];
  let fence: string | undefined;
  lines.forEach((line, number) => {
    const mark = DOC_STRING.exec(line)?.[1];
    if (mark && (fence ?? mark) === mark) fence = fence ? undefined : mark;
    if (fence || !FOR_TOOLS.test(line) || COVERS.test(line)) return;
    const run = runs.at(-1);
    if (run?.last === number - 1) run.last = number;
    else runs.push({ first: number, last: number });
  });
  return runs.map(({ first, last }) => {
    // A lone comment has no line of its own to fold under.
    const head = first === last && COVERS.test(lines[first - 1] ?? "") ? first - 1 : first;
    const text = lines.slice(head, last + 1).join("\n");
    const key = SCENARIO_ID.exec(text)?.[0] ?? FOR_TOOLS.exec(lines[first] ?? "")?.[1] ?? "";
    return { first, last, head, key };
  });
}

/** Lists each line that has more deeply indented ones under it, with those: a scenario and its steps, for one. */
export function indentedBlocks(lines: readonly string[]): Lines[] {
  const blocks: Lines[] = [];
  const open: { block: Lines; indent: number }[] = [];
  lines.forEach((line, number) => {
    const indent = line.search(/\S/);
    if (indent < 0 || line[indent] === "#") return;
    while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
    for (const { block } of open) block.last = number;
    const block = { first: number, last: number };
    open.push({ block, indent });
    blocks.push(block);
  });
  return blocks.filter(({ first, last }) => first < last);
}

/** Returns the line of the first scenario's title, or -1 if there is none. */
export function firstScenario(lines: readonly string[]): number {
  return lines.findIndex((line) => SCENARIO.test(line));
}
