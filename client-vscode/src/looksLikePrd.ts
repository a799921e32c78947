const NEVER_PRDS = /[\\/](?:design-spec|tech-docs|changelog)[\\/][^\\/]*$/i;
const PRD_ID = /^[^\p{L}\n]{0,12}(?:prd[\s_-]?id|m(?:ã|a\u0303?)\sprd)[*_`\s]{0,40}[|:：]/imu;
const USE_CASE_HEADING = /^[\s>]{0,8}(?:#|\*\*)[^\n]{0,80}?[\p{L}\d]\s?[-_–—]\s?UC[ _-]?\d/imu;
const LONGEST_LOOK = 1_000_000;

/** Whether a Markdown file is worth starting the server for. The server decides what is a PRD. */
export function looksLikePrd(path: string, text: string): boolean {
  const start = text.slice(0, LONGEST_LOOK);
  return !NEVER_PRDS.test(path) && (PRD_ID.test(start) || USE_CASE_HEADING.test(start));
}
