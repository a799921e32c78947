import assert from "node:assert/strict";
import { test } from "node:test";
import { ANTHROPIC, type Surroundings, accessOf } from "../src/models/apiKeys";
import { failureOf } from "../src/models/editorModels";

const GATEWAY = "https://gateway.example/claude";
const plain: Surroundings = { provider: null, baseUrl: null, environment: {} };
const bySetting = { ...plain, baseUrl: GATEWAY };
const byEnvironment = { ...plain, environment: { ANTHROPIC_BASE_URL: GATEWAY } };
const keys = (byAddress: Record<string, string> = {}) => new Map(Object.entries(byAddress));
const sent = (surroundings: Surroundings, stored: Map<string, string>) => {
  const { apiKey, baseUrl } = accessOf(surroundings, stored);
  return [apiKey, baseUrl];
};

test("each stored key goes with its own address, however that is set or spelt", () => {
  const both = keys({ [ANTHROPIC]: "ours", [GATEWAY]: "theirs" });
  assert.deepEqual(sent(plain, both), ["ours", ANTHROPIC]);
  for (const place of [bySetting, byEnvironment, { ...plain, baseUrl: "https://Gateway.example:443/claude/" }])
    assert.deepEqual(sent(place, both), ["theirs", GATEWAY]);
});

test("a stored key goes to no other address", () => {
  assert.equal(accessOf(plain, keys({ [GATEWAY]: "theirs" })).apiKey, null);
  assert.equal(accessOf(plain, keys({ [GATEWAY]: "theirs" })).keyForAnotherAddress, true);
  for (const baseUrl of ["http://gateway.example/claude", "https://gateway.example/other", "not an address"])
    assert.equal(accessOf({ ...plain, baseUrl }, keys({ [GATEWAY]: "theirs" })).apiKey, null);
  assert.equal(accessOf(byEnvironment, keys({ [ANTHROPIC]: "ours" })).apiKey, null);
});

test("the environment's key serves only the environment's address", () => {
  const isWithheld = (surroundings: Surroundings) => accessOf(surroundings, keys()).withoutEnvironmentKey;
  assert.deepEqual([plain, byEnvironment, { ...byEnvironment, baseUrl: `${GATEWAY}/` }].filter(isWithheld), []);
  assert.ok(isWithheld(bySetting));
  assert.ok(isWithheld({ ...byEnvironment, baseUrl: ANTHROPIC }));
});

test("a cloud gets neither a key nor the address, and the setting comes before the environment", () => {
  const stored = keys({ [GATEWAY]: "theirs" });
  const onVertex = { ...bySetting, environment: { UCLENS_PROVIDER: "vertex" } };
  assert.deepEqual(sent({ ...bySetting, provider: "bedrock" }, stored), [null, null]);
  assert.deepEqual(sent(onVertex, stored), [null, null]);
  assert.deepEqual(sent({ ...onVertex, provider: "anthropic" }, stored), ["theirs", GATEWAY]);
});

test("a model's failure is known by its code, its name or its words", () => {
  const failure = (message: string, more = {}) => failureOf(Object.assign(new Error(message), more));
  assert.equal(failure("", { code: "NoPermissions" }), "consent");
  assert.equal(failure("", { code: "NotFound" }), "gone");
  assert.equal(failure("", { code: "Blocked" }), "quota");
  assert.equal(failure("", { name: "ChatQuotaExceeded" }), "quota");
  assert.equal(failure("Your quota for this minute is used", { name: "ChatRateLimited" }), "rate");
  assert.equal(failure("Message exceeds token limit."), "length");
  assert.equal(failure("socket hang up"), "other");
  assert.equal(failureOf(undefined), "other");
});
