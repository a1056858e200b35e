#!/usr/bin/env node
// Starts the binary of this platform's package. The plugin never comes through here: `trimtab setup`
// gives it a copy of the binary.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const require = createRequire(import.meta.url);
const SCOPE = "@trimtab/";
const FROM_SOURCE = "build it with `cargo install --locked --path .` in a clone of trimtab";
const isWindows = process.platform === "win32";

function fail(message, hint) {
  console.error(`error: ${message}\nhint: ${hint}`);
  process.exit(2);
}

function findBinary() {
  const platform = `${process.platform}-${process.arch}`;
  const packages = Object.keys(require("./package.json").optionalDependencies);
  const name = SCOPE + platform;
  if (!packages.includes(name)) {
    const supported = packages.map((other) => other.slice(SCOPE.length)).join(", ");
    fail(`trimtab has no binary for ${platform}, only for ${supported}`, FROM_SOURCE);
  }
  try {
    return require.resolve(`${name}/${isWindows ? "trimtab.exe" : "trimtab"}`);
  } catch {
    fail(
      `${name}, which holds the binary, is not installed`,
      "install that package beside this one, and without --omit=optional",
    );
  }
}

const binary = findBinary();
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });

// The binary cleans up after a signal, so this process waits for it. On Windows the console tells
// the binary itself, and `kill` would end it by force.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) {
  process.on(signal, () => {
    if (!isWindows) child.kill(signal);
  });
}
child.on("error", (error) => fail(`cannot start ${binary}: ${error.code}`, FROM_SOURCE));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
