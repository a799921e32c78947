/** Decides how a node looks. Labels and tooltips are strings, never Markdown, because they hold a PRD's words. */

import * as vscode from "vscode";
import { l10n } from "../editor/text";
import type { Feature, State, UseCase, Verdict } from "../server/protocol";
import { type Node, childrenOf, labelOf, namesOf, placeOf, traitsOf } from "./nodes";

type Look = [icon: string, colour: string | undefined, words: string];

const GOOD = "testing.iconPassed";
const WARNING = "list.warningForeground";
const BAD = "list.errorForeground";

function verdictLook(verdict: Verdict): Look {
  const icons: Record<Verdict, [string, string | undefined]> = {
    failing: ["error", BAD],
    "out-of-date": ["history", WARNING],
    "not-covered": ["warning", WARNING],
    "not-run": ["circle-large-outline", undefined],
    passing: ["pass-filled", GOOD],
  };
  return [...icons[verdict], verdictWords(verdict)];
}

/** Chooses the look of a feature or a use case: its verdict, unless a run has news. */
function featureLook({ state, verdict, detail }: Feature | UseCase): [Look, string] {
  const looks: Partial<Record<State, Look>> = {
    none: ["dash", undefined, ""],
    queued: ["ellipsis", undefined, l10n.t("queued")],
    running: ["loading~spin", undefined, l10n.t("working")],
    failed: ["run-errors", BAD, l10n.t("not generated")],
  };
  const isJudged = state === "none" && verdict !== "not-covered";
  return [(!isJudged && looks[state]) || verdictLook(verdict), detail];
}

function lookOf(node: Node): [Look, string] {
  switch (node.kind) {
    case "prd":
      return [["book", undefined, ""], node.prd.summary];
    case "useCase":
      return featureLook(node.useCase);
    case "feature":
      return featureLook(node.feature);
    case "scenario":
      return [verdictLook(node.scenario.verdict), node.scenario.reason];
  }
}

function joined(...parts: string[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function rowOf(node: Node): vscode.TreeItem {
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const folding = childrenOf(node).length === 0 ? None : node.kind === "prd" ? Expanded : Collapsed;
  const [[icon, colour, words], detail] = lookOf(node);
  const { uri, line } = placeOf(node);
  const why = node.kind === "scenario" ? node.scenario.why : "";
  // The state comes before the name, as a side bar cuts the end of a row off.
  const [short, name] = namesOf(node);
  const item = new vscode.TreeItem(words ? joined(short, words) : labelOf(node), folding);
  item.id = node.id;
  item.contextValue = traitsOf(node);
  item.description = words ? joined(name, detail) : detail;
  item.tooltip = [labelOf(node), [words, detail].filter(Boolean).join(": "), why].filter(Boolean).join("\n");
  item.iconPath = new vscode.ThemeIcon(icon, colour === undefined ? undefined : new vscode.ThemeColor(colour));
  const selection = new vscode.Range(line, 0, line, 0);
  item.command = { command: "vscode.open", title: l10n.t("Open"), arguments: [vscode.Uri.parse(uri), { selection }] };
  return item;
}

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
