/** The shape of the Use Cases tree, and what its buttons act on. */

import { shortId } from "../grammar";
import type { Feature, Prd, Scenario, Target, UseCase } from "../server/protocol";

export type Node =
  | { kind: "prd"; id: string; prd: Prd }
  | { kind: "useCase"; id: string; prd: Prd; useCase: UseCase }
  | { kind: "feature"; id: string; prd: Prd; useCase: UseCase; feature: Feature }
  | { kind: "scenario"; id: string; ucId: string; feature: Feature; scenario: Scenario };

export function roots(prds: Prd[]): Node[] {
  return prds.map((prd) => ({ kind: "prd", id: prd.uri, prd }));
}

/** Returns the rows under a node. A use case has a level for platforms only when it has features for several. */
export function childrenOf(node: Node): Node[] {
  // VS Code refuses two equal ids, and a PRD or a feature being typed may well have them.
  const id = (name: string, index: number) => `${node.id} ${index} ${name}`;
  const scenarios = ({ ucId }: UseCase, feature: Feature): Node[] =>
    feature.scenarios.map((scenario, index) => ({
      kind: "scenario",
      id: id(scenario.id, index),
      ucId,
      feature,
      scenario,
    }));
  switch (node.kind) {
    case "prd":
      return node.prd.useCases.map((useCase, index) => ({
        ...node,
        kind: "useCase",
        id: id(useCase.ucId, index),
        useCase,
      }));
    case "useCase": {
      const { features } = node.useCase;
      if (features.length <= 1) return features.flatMap((feature) => scenarios(node.useCase, feature));
      return features.map((feature, index) => ({ ...node, kind: "feature", id: id(feature.platform, index), feature }));
    }
    case "feature":
      return scenarios(node.useCase, node.feature);
    case "scenario":
      return [];
  }
}

export function labelOf(node: Node): string {
  return namesOf(node).join(" ").trim();
}

/**
 * Returns the short name that a row begins with, and the words that follow. Ids are shortened because the rows
 * above already give the rest, and a side bar is narrow.
 */
export function namesOf(node: Node): [short: string, words: string] {
  switch (node.kind) {
    case "prd": {
      const { ticket, title } = node.prd;
      return [title.includes(ticket) ? "" : ticket, title];
    }
    case "useCase":
      return [shortId(node.useCase.ucId), node.useCase.name];
    case "feature":
      return [node.feature.platform, ""];
    case "scenario":
      return [shortId(node.scenario.id), node.scenario.name];
  }
}

export function placeOf(node: Node): { uri: string; line: number } {
  switch (node.kind) {
    case "prd":
      return { uri: node.prd.uri, line: 0 };
    case "useCase":
      return { uri: node.prd.uri, line: node.useCase.line };
    case "feature":
      return { uri: node.feature.uri, line: 0 };
    case "scenario":
      return { uri: node.feature.uri, line: node.scenario.line };
  }
}

/**
 * Returns the row that a command was called on, if any. It is `lost` if the call came from a row while VS Code was
 * redrawing, when it cannot say which.
 */
export function calledOn(commandArguments: unknown[]): Node | "lost" | undefined {
  if (commandArguments.length === 0) return undefined;
  const [first] = commandArguments;
  if (first === undefined || first === null) return "lost";
  return typeof first === "object" && "kind" in first ? (first as Node) : undefined;
}

export function featureOf(node: Node): Feature | undefined {
  if (node.kind === "prd") return undefined;
  if (node.kind !== "useCase") return node.feature;
  return node.useCase.features.length === 1 ? node.useCase.features[0] : undefined;
}

export function targetOf(node: Node): Target | undefined {
  if (node.kind === "scenario") return undefined;
  if (node.kind === "prd") return { uri: node.prd.uri };
  const target = { uri: node.prd.uri, ucId: node.useCase.ucId };
  return node.kind === "feature" ? { ...target, platform: node.feature.platform } : target;
}

export function isBusy({ state }: UseCase): boolean {
  return state === "queued" || state === "running";
}

export function hasFailures({ useCases }: Prd): boolean {
  return useCases.some((useCase) => useCase.state === "failed");
}

export function hasOutOfDate({ useCases }: Prd): boolean {
  return useCases.some((useCase) => !isBusy(useCase) && useCase.features.some((each) => each.state === "out-of-date"));
}

/** Returns the words that the manifest's menus match to decide which buttons a row has. */
export function traitsOf(node: Node): string {
  const useCases = node.kind === "prd" ? node.prd.useCases : node.kind === "scenario" ? [] : [node.useCase];
  const traits = {
    [node.kind]: true,
    busy: useCases.some(isBusy),
    failures: node.kind === "prd" && hasFailures(node.prd),
    stale: node.kind === "prd" && hasOutOfDate(node.prd),
    written: (node.kind === "useCase" || node.kind === "feature") && node.useCase.features.length > 0,
    file: node.kind !== "scenario" && featureOf(node) !== undefined,
  };
  return Object.keys(traits)
    .filter((trait) => traits[trait])
    .join(" ");
}
