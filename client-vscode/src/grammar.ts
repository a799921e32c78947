/** The extension's copies of parts of the server's grammar, for what it must know without asking the server. */

export const CONTEXT_FILE = ".agent/project-context.yaml";

const NEVER_PRDS = /[\\/](?:design-spec|tech-docs|changelog)[\\/][^\\/]*$/i;
const PRD_ID = /^[^\p{L}\n]{0,12}(?:prd[\s_-]?id|m(?:ã|a\u0303?)\sprd)[*_`\s]{0,40}[|:：]/imu;
const USE_CASE_HEADING = /^[\s>]{0,8}(?:#|\*\*)[^\n]{0,80}?[\p{L}\d]\s?[-_–—]\s?UC[ _-]?\d/imu;
const OF_A_TOOL = /[\\/](?:spec|requirements|epics?)\.md$/i;
const STORY_HEADING = /^#{1,6}[^\n]{0,30}?\b(?:U[CS][ _-]?(?:[A-Z]{1,15}-)?\d|Story \d)/mu;
const CRITERIA_OR_FLOW =
  /^[^\p{L}\n]{0,12}(?:acceptance (?:criteria|scenarios)|(?:main|basic) (?:success )?(?:flow|scenario)|tiêu chí chấp nhận|luồng (?:chính|cơ bản))/imu;
const LONGEST_LOOK = 1_000_000;

/** Whether a Markdown file is worth starting the server for. The server decides what is a PRD. */
export function looksLikePrd(path: string, text: string): boolean {
  const start = text.slice(0, LONGEST_LOOK);
  const signs = [PRD_ID, USE_CASE_HEADING, STORY_HEADING, CRITERIA_OR_FLOW];
  return !NEVER_PRDS.test(path) && (OF_A_TOOL.test(path) || signs.some((sign) => sign.test(start.normalize())));
}

const TICKET = String.raw`(\p{L}[\p{L}\d_.-]{0,40}?-)(\d{1,6})`;
const IN_A_PRD = new RegExp(
  String.raw`(?:prd[\s_-]?id|mã prd)[*_\x60\s|:"']{1,20}${TICKET}(?![\d-])|^#{1,6} ${TICKET}-UC`,
  "imu",
);

/** Returns a PRD's ticket in two parts, such as `SHOP-` and `12`, or undefined if it does not end in a number. */
export function numberedTicketIn(text: string): { prefix: string; digits: string } | undefined {
  const [, prefix, digits] = IN_A_PRD.exec(text.normalize())?.filter(Boolean) ?? [];
  return prefix && digits ? { prefix, digits } : undefined;
}

/** Returns the last part of a use case's or a scenario's id: `UC1` for `SHOP-12-UC1`. */
export function shortId(id: string): string {
  return /(?:UC|SC)-?[^-]*$/.exec(id)?.[0] ?? id;
}

/** Tells whether a line of code may have a tag such as `@trace.implements=…`. The server decides if it has. */
export function mayHaveTag(line: string): boolean {
  return line.includes("@trace.");
}

export function isFeature(file: { path: string }): boolean {
  return file.path.endsWith(".feature");
}

/** Returns the number of a feature's first line that is neither blank nor a comment, or -1 if there is none. */
export function endOfHeader(feature: string): number {
  return feature.split("\n").findIndex((line) => /^\s*[^\s#]/.test(line));
}
