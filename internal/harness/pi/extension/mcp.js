// As much of an MCP client as tools need, over stdio or streamable HTTP.
// An extension can import only what pi ships, and pi ships none.
import { spawn } from "node:child_process";

const connectPatienceMS = 60_000;

export async function connect(name, settings) {
  let timer;
  const overdue = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error("it did not answer within a minute")), connectPatienceMS);
  });
  try {
    return await Promise.race([open(name, settings.url ? overHTTP(settings) : overStdio(settings)), overdue]);
  } catch (error) {
    throw new Error(`connecting to the MCP server ${name}: ${error.message}`);
  } finally {
    clearTimeout(timer);
  }
}

// A transport sends a message, and resolves to the reply if that has an id.
async function open(name, transport) {
  let lastID = 0;
  async function ask(method, params) {
    const reply = await transport({ jsonrpc: "2.0", id: ++lastID, method, params });
    if (reply.error) throw new Error(reply.error.message);
    return reply.result;
  }
  const clientInfo = { name: "gatehouse-pi", version: "1" };
  const { capabilities, instructions } = await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  await transport({ jsonrpc: "2.0", method: "notifications/initialized" });
  const tools = [];
  for (let more = capabilities.tools, cursor; more; more = cursor) {
    const page = await ask("tools/list", { cursor });
    tools.push(...page.tools);
    cursor = page.nextCursor;
  }
  return { name, instructions, tools, call: (tool, args) => ask("tools/call", { name: tool, arguments: args }) };
}

function overStdio({ command: [program, ...args], env }) {
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["pipe", "pipe", "ignore"] });
  const gone = new Promise((_, reject) => {
    child.on("error", reject).on("close", (code, signal) => reject(new Error(`the server ended with ${signal ?? `status ${code}`}`)));
  });
  gone.catch(() => {}); // it matters only to a request
  child.stdin.on("error", () => {}); // gone says why
  const write = (message) => child.stdin.write(JSON.stringify(message) + "\n");
  const waiting = new Map();
  (async () => {
    for await (const line of lines(child.stdout)) {
      const message = parse(line);
      if (message.method === undefined) {
        waiting.get(message.id)?.(message);
        waiting.delete(message.id);
      } else if (message.id !== undefined) {
        write(replyTo(message));
      }
    }
  })().catch(() => child.kill());
  return (message) => {
    write(message);
    if (message.id !== undefined) return Promise.race([new Promise((resolve) => waiting.set(message.id, resolve)), gone]);
  };
}

function overHTTP({ url, headers }) {
  const session = {};
  return async function send(message) {
    const response = await fetch(url, {
      method: "POST",
      redirect: "error", // the headers may hold a secret
      headers: { ...headers, ...session, "Content-Type": "application/json", Accept: "application/json, text/event-stream" },
      body: JSON.stringify(message),
    });
    if (!response.ok) throw new Error(`the server answered with HTTP ${response.status}`);
    if (response.headers.has("Mcp-Session-Id")) session["Mcp-Session-Id"] = response.headers.get("Mcp-Session-Id");
    if (message.id === undefined || message.method === undefined) return response.body?.cancel();
    const streamed = response.headers.get("Content-Type")?.startsWith("text/event-stream");
    for await (const reply of streamed ? events(response.body) : [await response.json()]) {
      if (reply.method === undefined && reply.id === message.id) {
        if (message.method === "initialize") session["MCP-Protocol-Version"] = reply.result?.protocolVersion;
        return reply;
      }
      if (reply.method !== undefined && reply.id !== undefined) await send(replyTo(reply));
    }
    throw new Error("the server's answer ended without a result");
  };
}

function replyTo({ id, method }) {
  return { jsonrpc: "2.0", id, ...(method === "ping" ? { result: {} } : { error: { code: -32601, message: "Method not found" } }) };
}

async function* events(stream) {
  let data = [];
  for await (const line of lines(stream)) {
    if (line.startsWith("data:")) data.push(line.slice("data:".length));
    if (line.trim() === "") {
      yield parse(data.join("\n"));
      data = [];
    }
  }
}

// lines splits only at a line feed. Node's readline also splits at U+2028, which JSON may hold.
async function* lines(stream) {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const chunk of stream) {
    const parts = decoder.decode(chunk, { stream: true }).split("\n");
    parts[0] = rest + parts[0];
    rest = parts.pop();
    yield* parts;
  }
}

// parse takes anything but a message for an empty one.
function parse(text) {
  try {
    return JSON.parse(text) ?? {};
  } catch {
    return {};
  }
}
