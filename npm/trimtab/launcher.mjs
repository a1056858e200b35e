#!/usr/bin/env node
// Starts the binary of this platform's package. The plugin never comes through here: `trimtab setup`
// gives it a copy of the binary.
import { spawn } from "node:child_process";
import { accessSync, chmodSync, constants as modes } from "node:fs";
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

/** Some caches and archives lose the execute bit. */
function makeExecutable(file) {
  try {
    accessSync(file, modes.X_OK);
  } catch {
    try {
      chmodSync(file, 0o755);
    } catch {
      fail(`${file} has lost its execute bit`, "run `chmod +x` on it as its owner, or install trimtab again");
    }
  }
}

const binary = findBinary();
makeExecutable(binary);
const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });

// The binary cleans up after a signal, so this process waits for it. On Windows the console tells
// the binary itself, and `kill` would end it by force.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) {
  process.on(signal, () => {
    if (!isWindows) child.kill(signal);
  });
}
child.on("error", ({ code }) => {
  const hint = code === "EACCES" ? "its folder may be mounted with noexec; install trimtab elsewhere" : FROM_SOURCE;
  fail(`cannot start ${binary}: ${code}`, hint);
});
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
