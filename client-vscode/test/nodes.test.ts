import assert from "node:assert/strict";
import { test } from "node:test";
import type { Feature, Prd, Scenario, State, UseCase, Verdict } from "../src/server/protocol";
import { calledOn, childrenOf, hasOutOfDate, roots, targetOf, traitsOf } from "../src/views/nodes";
import { outcomeOf, scenariosUnder, signatureOf, urisOf, withFeatures } from "../src/views/testing";

const uri = "file:///c%3A/D%E1%BB%B1%20%C3%A1n/T-1.md";

function feature(platform: string, state: State): Feature {
  const scenarios: Scenario[] = [
    { id: "SC1", name: "Pays", line: 9, reason: "", verdict: "not-run", why: "", failure: null },
  ];
  return { uri: `file:///${platform}.feature`, platform, state, verdict: "not-run", detail: "", scenarios };
}

function useCase(ucId: string, state: State, features: Feature[] = []): UseCase {
  return { ucId, name: "Pay", line: 3, state, verdict: "not-run", detail: "", features };
}

function prd(...useCases: UseCase[]): Prd[] {
  return [{ uri, ticket: "T-1", title: "Pay", summary: "", useCases }];
}

const rows = (...useCases: UseCase[]) => roots(prd(...useCases)).flatMap(childrenOf);

test("platforms are a level only when a use case has several", () => {
  const web = feature("web", "draft");
  const found = rows(useCase("UC1", "draft", [web]), useCase("UC2", "draft", [web, feature("app", "draft")]));
  const children = found.flatMap(childrenOf);
  assert.deepEqual(
    children.map((each) => each.kind),
    ["scenario", "feature", "feature"],
  );
  assert.deepEqual(targetOf(children[2]!), { uri, ucId: "UC2", platform: "app" });
});

test("use cases with one id are still two rows", () => {
  const [first, second] = rows(useCase("UC1", "invalid"), useCase("UC1", "invalid"));
  assert.notEqual(first?.id, second?.id);
});

test("a feature that is being written is not offered for an update", () => {
  const stale = [feature("web", "out-of-date")];
  assert.ok(prd(useCase("UC1", "out-of-date", stale)).some(hasOutOfDate));
  assert.ok(!prd(useCase("UC1", "running", stale)).some(hasOutOfDate));
});

test("a row's traits choose its buttons", () => {
  const useCases = [useCase("UC1", "queued"), useCase("UC2", "failed", [feature("web", "out-of-date")])];
  assert.deepEqual([...roots(prd(...useCases)), ...rows(...useCases)].map(traitsOf), [
    "prd busy failures stale",
    "useCase busy",
    "useCase written file",
  ]);
});

test("a click whose row VS Code has lost is not taken for a call from the palette", () => {
  const [row] = rows(useCase("UC1", "none"));
  assert.equal(calledOn([row, undefined]), row);
  assert.equal(calledOn([undefined, undefined]), "lost");
  assert.equal(calledOn([null]), "lost");
  assert.equal(calledOn([]), undefined);
  assert.equal(calledOn([{ scheme: "file", path: "/T-1.md" }]), undefined);
});

test("the Testing view leaves out what has no feature", () => {
  const written = useCase("UC2", "draft", [feature("web", "draft")]);
  assert.deepEqual(
    withFeatures([...prd(useCase("UC1", "none"), written), ...prd(useCase("UC1", "none"))]),
    prd(written),
  );
});

test("a run of some scenarios names each of their features once", () => {
  const [row] = rows(useCase("UC1", "draft", [feature("web", "draft")]));
  assert.deepEqual(urisOf([row!, ...childrenOf(row!)]), ["file:///web.feature"]);
});

test("only a passing scenario gets a tick, and the view is redrawn when a tick or a cross changes", () => {
  const shown = (verdict: Verdict) => {
    const web = feature("web", "up-to-date");
    web.scenarios[0]!.verdict = verdict;
    const signature = signatureOf(rows(useCase("UC1", "up-to-date", [web])).flatMap(scenariosUnder));
    return { outcome: outcomeOf(web.scenarios[0]!), signature };
  };
  const verdicts: Verdict[] = ["passing", "failing", "not-run", "out-of-date"];
  assert.deepEqual(
    verdicts.map((verdict) => shown(verdict).outcome),
    ["passed", "failed", "skipped", "skipped"],
  );
  assert.equal(new Set(verdicts.map((verdict) => shown(verdict).signature)).size, 3);
  assert.equal(shown("not-run").signature, "");
});
