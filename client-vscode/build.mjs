// Bundles the extension into out/, or with `--tests` the unit tests into out/test/.
import { copyFileSync, rmSync } from "node:fs";
import { build } from "esbuild";

const common = { bundle: true, platform: "node", target: "node20", logLevel: "warning" };

if (process.argv.includes("--tests")) {
  rmSync("out/test", { recursive: true, force: true });
  await build({
    ...common,
    entryPoints: ["test/*.test.ts"],
    outdir: "out/test",
    packages: "external",
    alias: { vscode: "./test/fakeVscode.ts" },
    // The stand-in lacks most of the API on purpose, and tsc checks the code against the real one.
    logOverride: { "import-is-undefined": "silent" },
  });
} else {
  await build({
    ...common,
    entryPoints: ["src/extension.ts"],
    outdir: "out",
    external: ["vscode"],
    minify: true,
    keepNames: true,
  });
  copyFileSync("../LICENSE", "LICENSE");
}
