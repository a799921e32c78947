/** What a run from the Testing view asks of the server, and what it shows of the verdicts. */

import type { Prd, Scenario } from "../server/protocol";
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

/** Only a scenario that passes gets a tick, wherever its result came from. */
export function outcomeOf({ verdict }: Scenario): "passed" | "failed" | "skipped" {
  return verdict === "failing" ? "failed" : verdict === "passing" ? "passed" : "skipped";
}

/** Changes when what the view shows of some scenarios has to. It is empty while none has a result. */
export function signatureOf(nodes: ScenarioNode[]): string {
  const judged = nodes.filter(({ scenario }) => outcomeOf(scenario) !== "skipped");
  return judged.map(({ id, scenario }) => JSON.stringify([id, scenario.verdict, scenario.failure])).join();
}
