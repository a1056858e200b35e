// Runs the given Claude Code in print mode against a loopback API, and prints the bytes of its first request.
// No part of trimtab is involved, so this shows what a plain `claude` sends. The caller seals the environment.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

let firstBytes;
const server = createServer(async (request, response) => {
  const body = await buffer(request);
  if (body.includes('"input_schema"')) firstBytes ??= body.length;
  // Claude Code does not try again after this status.
  response.writeHead(400).end();
});
await once(server.listen(0, "127.0.0.1"), "listening");

const env = {
  ...process.env,
  ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}`,
  ANTHROPIC_API_KEY: "dummy",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
};
await once(spawn(process.argv[2], ["-p", "hi"], { env, stdio: "ignore", timeout: 120_000 }), "exit");
server.close();

if (firstBytes === undefined) throw new Error("Claude Code sent no request");
console.log(String(firstBytes));
