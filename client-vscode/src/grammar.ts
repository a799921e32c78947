/**
 * The extension's copies of parts of the server's grammar, for what it must know without asking the server.
 * Both sides are tested against tests/grammar_samples.json.
 */

export const CONTEXT_FILE = ".agent/project-context.yaml";

const LONGEST_LOOK = 1_000_000;
const LONGEST_HEADING = 300;
/** A line with `#` near its start, or an underlined one. */
const HEADING = /^[^\p{L}\n]{0,8}#.*|^.+(?=\r?\n {0,3}(?:=+|-{3,})[ \t]*$)/gmu;

const NEVER_A_PRD = /(?:^|[\\/])(?:design-spec|tech-docs|changelog)[\\/][^\\/]*$/i;
const FILE_OF_A_TOOL = /(?:^|[\\/])(?:spec|requirements|epics?)\.md$/i;

/** Any of these in a heading is enough: our own use cases, a story list, BMAD, Spec Kit, OpenSpec and Kiro. */
const HEADING_SIGNS = [
  /(?<![\p{L}\d])(?:UC[ _.#-]?(?:[\d:?]|[NX]\b)|UC[-_]\p{L}|use[ -]?case\W{0,2}\d)/iu,
  /\bUS[ _-]?(?:[A-Z]{1,15}-)?\d/,
  /(?<!\p{L})story \d|user story/iu,
  /[(（].*\bP\d\b/,
  /^\P{L}*requirement(?:[^:：]{0,20}[:：].*\p{L}|\D{0,20}\d)/iu,
];

/** Any of these in the text is enough: a PRD id, a use case in bold, or the label of criteria or of a main flow. */
const TEXT_SIGNS = [
  labelPattern("prd ?id|ma prd"),
  /^[\s>]{0,8}\*\*.{0,80}?[\p{L}\d]\s?[-_–—]\s?UC[ _-]?\d/imu,
  labelPattern(
    "acs?|criteria|scenarios|acceptance(?: (?:criteria|criterion|scenarios?|tests?|conditions))?",
    "(?:tieu chi|dieu kien|kich ban) (?:chap nhan|nghiem thu|chap thuan)",
    "(?:criterios|criteres|escenarios|cenarios) de? ac[a-z]+|akzeptanzkriterien|kryteria akceptacji",
    "kriteria penerimaan|[验驗]收(?:标准|標準|场景|場景|条件)|受け?入れ?(?:基準|条件)",
  ),
  labelPattern(
    "(?:main|basic|normal|primary)(?: success)? (?:flow|scenario|path|course)(?: of events)?",
    "flow(?: of events)?|happy path|(?:luong|dong|kich ban)(?: su kien| xu ly)? (?:chinh|co ban)",
    "(?:flujos?|fluxos?|flux|e?s?cenarios?) (?:principal|basico|normal|nominal)",
    "scenariusz (?:podstawowy|główny)|(?:基本|主|主要|正常)(?:流程|事件流)|主成功场景",
  ),
];

/** These are common in other Markdown, so they count only if some heading has an id, such as `FR-1`. */
const WEAK_SIGNS = [
  /SHALL/,
  /\bas an? [^]{1,200}?\bI\W+(?:want|need|can|would)|\b(?:la|voi vai tro) [^]{1,200}?\btoi muon/i,
  labelPattern("(?:primary )?actors?|tac nhan|pre ?conditions?|dieu kien (?:truoc|tien quyet)|tien dieu kien"),
  /^\P{L}{0,16}(?:given|gia su|cho truoc|cho biet|biet rang|voi dieu kien|scenario|kich ban)\b/imu,
  /^\P{L}{0,16}AC[ ._#-]?[\w.-]{0,12}\d/mu,
];
const ID_IN_A_HEADING = /\p{L}[^\p{L}\d]{0,3}\d/u;

/**
 * Tells whether a Markdown file is worth starting the server for. It errs towards yes, because a wrong no leaves a
 * PRD without its server and a wrong yes only costs a process. `path` is from the workspace folder, if there is one.
 */
export function looksLikePrd(path: string, markdown: string): boolean {
  if (NEVER_A_PRD.test(path)) return false;
  if (FILE_OF_A_TOOL.test(path)) return true;
  const text = withoutAccents(withoutHtml(markdown.slice(0, LONGEST_LOOK)));
  const headings = headingsOf(text);
  const isInText = (sign: RegExp) => sign.test(text);
  const isInAHeading = (sign: RegExp) => headings.some((heading) => sign.test(heading));
  if (HEADING_SIGNS.some(isInAHeading) || TEXT_SIGNS.some(isInText)) return true;
  return isInAHeading(ID_IN_A_HEADING) && WEAK_SIGNS.some(isInText);
}

const TICKET = String.raw`([\p{L}\d][\p{L}\d_.-]{0,40}?-)(\d{1,6})`;
const TICKET_AS_PRD_ID = new RegExp(
  String.raw`(?:prd[\s_-]?id|m[aã]\sprd)(?:\s?\([^()]{0,40}\))?[^\p{L}\d]{1,20}${TICKET}(?![\d-])`,
  "iu",
);
const TICKET_IN_A_HEADING = new RegExp(String.raw`^\P{L}*?(?:use case:?\s)?(?<![\d.-])${TICKET}\s?[-_–—]?\s?UC`, "iu");

/** Returns a PRD's ticket in two parts, such as `SHOP-` and `12`, or undefined if it does not end in a number. */
export function numberedTicketIn(markdown: string): { prefix: string; digits: string } | undefined {
  // Word pastes non-breaking hyphens.
  const text = withoutHtml(markdown).normalize().replaceAll("\u2011", "-");
  const match =
    TICKET_AS_PRD_ID.exec(text) ??
    headingsOf(text)
      .map((heading) => TICKET_IN_A_HEADING.exec(heading))
      .find(Boolean);
  const [, prefix, digits] = match ?? [];
  return prefix && digits ? { prefix, digits } : undefined;
}

/** Returns the last part of a use case's or a scenario's id: `UC1` for `SHOP-12-UC1`. */
export function shortId(id: string): string {
  return /(?<![^-])(?:UC|SC)-?\d[^-]*$/.exec(id)?.[0] ?? id;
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

/** Tells whether a button of one of the server's questions is its Cancel. */
export function isCancel(title: string): boolean {
  return title === "Cancel" || title === "Hủy";
}

/**
 * Makes a pattern for a line that is labelled with one of `names`, in which a space stands for any punctuation.
 * The label may have markup and a number, and may follow its translation, as in `b. **Mã / PRD ID:**`.
 */
function labelPattern(...names: string[]): RegExp {
  const name = withoutAccents(names.join("|")).replaceAll(" ", String.raw`(?:[^\p{L}\n]{1,5})`);
  const translation = String.raw`(?:[^\n:：]{0,60}(?:[/(]|\s[–—-]\s))?`;
  const numbering = String.raw`[^\p{L}\n]{0,16}(?:(?:[a-z]|[ivx]+)[.)][^\p{L}\n]{0,8})?`;
  const end = String.raw`[^\p{L}\d\n]{0,80}?(?:[:：|/(]|\s[–—-]\s|$)`;
  return new RegExp(`^${translation}${numbering}(?:${name})${end}`, "imu");
}

function headingsOf(text: string): string[] {
  return (text.match(HEADING) ?? []).map((heading) => heading.slice(0, LONGEST_HEADING));
}

function withoutHtml(text: string): string {
  return text.replace(/<\/?[a-z][^<>\n]{0,200}>/gi, "");
}

function withoutAccents(text: string): string {
  return text
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/đ/gi, "d");
}
