import { l10n } from "../editor/text";
import type { Verdict } from "../server/protocol";

export function verdictWords(verdict: Verdict): string {
  const words: Record<Verdict, string> = {
    failing: l10n.t("failing"),
    "out-of-date": l10n.t("out of date"),
    "not-covered": l10n.t("not covered"),
    "not-run": l10n.t("not run"),
    passing: l10n.t("passing"),
  };
  return words[verdict];
}
