/** What a run from the Testing view asks of the server, and what it shows of the answer. */

import type { Feature, Prd, Recording, Scenario } from "../protocol";
import { type Node, childrenOf, featureOf } from "./nodes";

export type ScenarioNode = Extract<Node, { kind: "scenario" }>;

export function scenariosUnder(node: Node): ScenarioNode[] {
  return node.kind === "scenario" ? [node] : childrenOf(node).flatMap(scenariosUnder);
}

export function withFeatures(prds: Prd[]): Prd[] {
  return prds
    .map((prd) => ({ ...prd, useCases: prd.useCases.filter((useCase) => useCase.features.length > 0) }))
    .filter((prd) => prd.useCases.length > 0);
}

/** The PRDs and features of some rows. Naming a feature tells the server which platform ran. */
export function urisOf(nodes: Node[]): string[] {
  const uris = nodes.map((node) => featureOf(node)?.uri ?? (node.kind === "scenario" ? node.feature : node.prd).uri);
  return [...new Set(uris)];
}

/** A scenario is shown as passed only if this run recorded a pass and nothing else speaks against it. */
export function outcomeOf(
  ucId: string,
  { platform }: Feature,
  { id, verdict }: Scenario,
  passes: Set<string>,
): "passed" | "failed" | "skipped" {
  if (verdict === "failing") return "failed";
  return verdict === "passing" && passes.has(`${ucId}-${id} ${platform}`) ? "passed" : "skipped";
}

export function passesIn({ recorded }: Recording): Set<string> {
  return new Set(recorded.filter(({ result }) => result === "pass").map((each) => `${each.sc_id} ${each.platform}`));
}
