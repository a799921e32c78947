import assert from "node:assert/strict";
import { test } from "node:test";
import type { Feature, Prd, UseCase, Verdict } from "../src/server/protocol";
import type { Server } from "../src/server/server";
import { TestingView } from "../src/views/testing";
import { testing } from "./fakeVscode";

/** UC1 has the scenarios a and b. UC2 has c on the web and d in the app. All pass but the `failing` ones. */
function project(failing: string[]): Prd[] {
  const feature = (uri: string, platform: string, ...names: string[]): Feature => {
    const scenarios = names.map((name) => {
      const verdict: Verdict = failing.includes(name) ? "failing" : "passing";
      return { id: "", name, line: 9, reason: "", verdict, why: "", failure: null };
    });
    return { uri, platform, state: "up-to-date", verdict: "passing", detail: "", scenarios };
  };
  const useCase = (ucId: string, ...features: Feature[]): UseCase => ({
    ucId,
    name: "",
    line: 3,
    state: "up-to-date",
    verdict: "passing",
    detail: "",
    features,
  });
  const useCases = [
    useCase("UC1", feature("one", "web", "a", "b")),
    useCase("UC2", feature("two-web", "web", "c"), feature("two-app", "app", "d")),
  ];
  return [{ uri: "prd", ticket: "T-1", title: "T-1", summary: "", useCases }];
}

/** Runs the rows with some labels. Returns the files that the server was asked to test, and what each run reported. */
async function run(choice: { include?: string[]; exclude?: string[] }, failing: string[] = []) {
  let prds = project([]);
  const tested: string[] = [];
  const server = {
    prds: () => Promise.resolve(prds),
    onDidChange: () => ({ dispose: () => undefined }),
    test({ uri, uris }: { uri: string; uris: string[] }) {
      tested.push(uri, ...uris);
      prds = project(failing);
      return Promise.resolve(undefined);
    },
  };
  const view = new TestingView(server as unknown as Server);
  await testing.resolve();
  testing.runs = [];
  const items = (labels?: string[]) => labels?.map((label) => testing.items.get(label) ?? assert.fail(label));
  await testing.run?.({ include: items(choice.include), exclude: items(choice.exclude) }, {});
  view.dispose();
  return { tested, runs: testing.runs.map((reported) => reported.join(", ")) };
}

test("with nothing excluded, the PRD is tested and every scenario is started", async () => {
  assert.deepEqual(await run({}), {
    tested: ["prd"],
    runs: ["started a, started b, started c, started d, passed a, passed b, passed c, passed d"],
  });
});

test("an excluded use case is not started, chooses no file and gets no result in the run", async () => {
  assert.deepEqual(await run({ exclude: ["UC1"] }), {
    tested: ["two-web", "two-app"],
    runs: ["started c, started d, passed c, passed d"],
  });
});

test("a feature is tested while any of its scenarios is left", async () => {
  assert.deepEqual(await run({ include: ["T-1"], exclude: ["a", "d"] }), {
    tested: ["one", "two-web"],
    runs: ["started b, started c, passed b, passed c"],
  });
});

test("nothing is run if all that was chosen is excluded, by itself or with a row above it", async () => {
  assert.deepEqual((await run({ include: ["UC1"], exclude: ["a", "b"] })).tested, []);
  assert.deepEqual((await run({ include: ["c"], exclude: ["UC2"] })).tested, []);
});

test("an excluded test that the command ran all the same does not keep its tick after a failure", async () => {
  assert.deepEqual((await run({ include: ["UC1"], exclude: ["a"] }, ["a"])).runs, [
    "started b, passed b, passed c, passed d",
    "failed a, passed b, passed c, passed d",
  ]);
});
