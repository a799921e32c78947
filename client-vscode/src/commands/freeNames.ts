/** A file name and a ticket that nothing has yet. */

const TICKET = String.raw`(\p{L}[\p{L}\d_.-]{0,40}?-)(\d{1,6})`;
const IN_A_PRD = new RegExp(
  String.raw`(?:prd[\s_-]?id|mã prd)[*_\x60\s|:"']{1,20}${TICKET}(?![\d-])|^#{1,6} ${TICKET}-UC`,
  "imu",
);

/** `new-prd.md`, or else `new-prd-2.md`, and so on. */
export async function freeName(name: string, isTaken: (name: string) => Promise<boolean>): Promise<string> {
  let free = name;
  for (let number = 2; await isTaken(free); number++) free = name.replace(/(\.[^.]*)?$/, `-${number}$1`);
  return free;
}

/** One past the highest ticket with the commonest prefix among these Markdown texts. */
export function freeTicket(texts: string[]): string | undefined {
  const byPrefix = new Map<string, string[]>();
  for (const text of texts) {
    const [, prefix, digits] = IN_A_PRD.exec(text.normalize())?.filter(Boolean) ?? [];
    if (prefix && digits) byPrefix.set(prefix, [...(byPrefix.get(prefix) ?? []), digits]);
  }
  const [commonest] = [...byPrefix].sort(([, some], [, others]) => others.length - some.length);
  if (commonest === undefined) return undefined;
  const [prefix, numbers] = commonest;
  const highest = numbers.reduce((first, second) => (Number(second) > Number(first) ? second : first));
  return prefix + String(Number(highest) + 1).padStart(highest.length, "0");
}
