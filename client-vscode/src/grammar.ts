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
