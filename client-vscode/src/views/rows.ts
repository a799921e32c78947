/** How a node looks. Labels and tooltips are strings, never Markdown, as they hold a PRD's words. */

import * as vscode from "vscode";
import { l10n } from "vscode";
import type { Scenario, State } from "../protocol";
import { type Node, childrenOf, traitsOf } from "./nodes";

type Look = [icon: string, colour: string | undefined, words: string];

const GOOD = "testing.iconPassed";
const WARNING = "list.warningForeground";
const BAD = "list.errorForeground";

function stateLook(state: State): Look {
  const looks: Record<State, Look> = {
    none: ["circle-large-outline", undefined, l10n.t("no feature yet")],
    "up-to-date": ["pass-filled", GOOD, l10n.t("up to date")],
    "out-of-date": ["history", WARNING, l10n.t("out of date")],
    "not-covered": ["warning", WARNING, l10n.t("not fully covered")],
    "needs-review": ["eye", WARNING, l10n.t("needs review")],
    draft: ["edit", "charts.blue", l10n.t("offline draft")],
    invalid: ["circle-slash", BAD, l10n.t("invalid")],
    queued: ["ellipsis", undefined, l10n.t("queued")],
    running: ["loading~spin", undefined, l10n.t("running")],
    failed: ["error", BAD, l10n.t("failed")],
  };
  return looks[state];
}

function statusLook(status: Scenario["status"]): Look {
  const looks: Record<string, Look> = {
    UNTRACKED: ["circle-outline", undefined, l10n.t("no code yet")],
    DRIFT: ["diff-modified", WARNING, l10n.t("changed since its code was written")],
    GAP: ["beaker", WARNING, l10n.t("no tests yet")],
    OK: ["check", GOOD, l10n.t("has code and tests")],
  };
  return looks[status ?? ""] ?? ["circle-small", undefined, ""];
}

export function rowOf(node: Node): vscode.TreeItem {
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const folding = childrenOf(node).length === 0 ? None : node.kind === "prd" ? Expanded : Collapsed;
  const row = (label: string, [icon, colour, words]: Look, detail: string, uri: string, line: number) => {
    const item = new vscode.TreeItem(label, folding);
    item.id = node.id;
    item.contextValue = traitsOf(node);
    item.description = detail || words;
    item.tooltip = [...new Set([label, words, detail])].filter(Boolean).join("\n");
    item.iconPath = new vscode.ThemeIcon(icon, colour === undefined ? undefined : new vscode.ThemeColor(colour));
    const selection = new vscode.Range(line, 0, line, 0);
    item.command = { command: "vscode.open", title: l10n.t("Open"), arguments: [vscode.Uri.parse(uri), { selection }] };
    return item;
  };
  switch (node.kind) {
    case "prd": {
      const { uri, ticket, title, summary } = node.prd;
      const label = title.includes(ticket) ? title : `${ticket} ${title}`.trim();
      return row(label, ["book", undefined, ""], summary, uri, 0);
    }
    case "useCase": {
      const { ucId, name, state, detail, line } = node.useCase;
      return row(`${lastPart(ucId)} ${name}`, stateLook(state), detail, node.prd.uri, line);
    }
    case "feature": {
      const { uri, platform, state, detail } = node.feature;
      return row(platform, stateLook(state), detail, uri, 0);
    }
    case "scenario": {
      const { id, name, status, line } = node.scenario;
      return row(`${lastPart(id)} ${name}`.trim(), statusLook(status), "", node.feature.uri, line);
    }
  }
}

/** The rows above already give the rest of an id, and a side bar is narrow. */
function lastPart(id: string): string {
  return /(?:UC|SC)-?[^-]*$/.exec(id)?.[0] ?? id;
}
