import assert from "node:assert/strict";
import { test } from "node:test";
import type { SecretStorage } from "vscode";
import { UpgradingApiKeys } from "../src/migrations";
import { ANTHROPIC } from "../src/models/apiKeys";
import { env, user } from "./fakeVscode";

const GATEWAY = "https://gateway.example/claude";

delete process.env.ANTHROPIC_BASE_URL;
delete process.env.UCLENS_PROVIDER;

/** Opens a window on a secret store that holds `before`. `stored` returns what the store holds by then. */
function open(before: Record<string, string>, settings = {}, remoteName?: string) {
  user.settings = settings;
  user.typed = undefined;
  env.remoteName = remoteName;
  const values = new Map(Object.entries(before));
  const secrets = {
    get: (name: string) => Promise.resolve(values.get(name)),
    store: (name: string, value: string) => Promise.resolve(void values.set(name, value)),
    delete: (name: string) => Promise.resolve(void values.delete(name)),
  };
  return { keys: new UpgradingApiKeys(secrets as unknown as SecretStorage), stored: () => Object.fromEntries(values) };
}

const withoutAddress = (key: string) => ({ "uclens.apiKey": key });
const byAddress = (keys: Record<string, string>) => ({ "uclens.apiKeys": JSON.stringify(Object.entries(keys)) });

test("keys that were stored by address open as they are", async () => {
  const before = byAddress({ [ANTHROPIC]: "ours", [GATEWAY]: "theirs" });
  const { keys, stored } = open(before, { apiBaseUrl: GATEWAY });
  assert.deepEqual(await keys.access(), {
    provider: null,
    apiKey: "theirs",
    baseUrl: GATEWAY,
    address: GATEWAY,
    withoutEnvironmentKey: false,
    keyForAnotherAddress: false,
    keyWithoutAddress: false,
  });
  assert.deepEqual(stored(), before);
});

test("Anthropic's own key, on its way to Anthropic from a local window, is upgraded without a question", async () => {
  const { keys, stored } = open({ ...withoutAddress("sk-ant-1"), ...byAddress({ [GATEWAY]: "theirs" }) });
  const { apiKey, baseUrl, keyWithoutAddress } = await keys.access();
  assert.deepEqual([apiKey, baseUrl, keyWithoutAddress], ["sk-ant-1", ANTHROPIC, false]);
  assert.deepEqual(stored(), byAddress({ [GATEWAY]: "theirs", [ANTHROPIC]: "sk-ant-1" }));
});

test("any other key without an address waits for an answer, and no other key takes its place", async () => {
  const cases: [key: string, settings: object, remoteName?: string][] = [
    ["sk-ant-1", {}, "ssh-remote"],
    ["sk-ant-1", { apiBaseUrl: GATEWAY }],
    ["gateway-1", {}],
  ];
  for (const [key, settings, remoteName] of cases) {
    const { keys, stored } = open(withoutAddress(key), settings, remoteName);
    const { apiKey, keyWithoutAddress, withoutEnvironmentKey } = await keys.access();
    assert.deepEqual([apiKey, keyWithoutAddress, withoutEnvironmentKey], [null, true, true]);
    assert.deepEqual(stored(), withoutAddress(key));
  }
});

test("the address that the user confirms becomes the key's own", async () => {
  const { keys, stored } = open(withoutAddress("old"), { apiBaseUrl: GATEWAY });
  assert.equal(await keys.keepFor(GATEWAY), true);
  assert.deepEqual(stored(), byAddress({ [GATEWAY]: "old" }));
  assert.equal((await keys.access()).apiKey, "old");
});

test("nothing is asked, and nothing is lost, with a cloud or while the address has a key", async () => {
  const before = { ...withoutAddress("old"), ...byAddress({ [GATEWAY]: "theirs" }) };
  for (const [provider, expected] of [
    ["bedrock", null],
    ["anthropic", "theirs"],
  ]) {
    const { keys, stored } = open(before, { apiBaseUrl: GATEWAY, provider });
    const { apiKey, keyWithoutAddress, withoutEnvironmentKey } = await keys.access();
    assert.deepEqual([apiKey, keyWithoutAddress, withoutEnvironmentKey], [expected, false, false]);
    assert.deepEqual(stored(), before);
  }
});

test("a newly typed key replaces the one without an address, and a dismissed prompt does not", async () => {
  const { keys, stored } = open(withoutAddress("old"));
  assert.equal(await keys.prompt(), false);
  assert.deepEqual(stored(), withoutAddress("old"));
  user.typed = " new ";
  assert.equal(await keys.prompt(), true);
  assert.deepEqual(stored(), byAddress({ [ANTHROPIC]: "new" }));
});

test("removing the keys removes the one without an address too", async () => {
  const { keys, stored } = open({ ...withoutAddress("old"), ...byAddress({ [GATEWAY]: "theirs" }) });
  await keys.clear();
  assert.deepEqual(stored(), {});
});
