// Gives pi the tools of MCP servers, and puts each call of a tool to Gatehouse.
// If this throws while it loads, pi exits; if it throws at a call, the tool doesn't run.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { connect } from "./mcp.js";

export default async function (pi) {
  pi.on("tool_call", async ({ toolCallId, toolName, input }, context) => {
    const answer = await context.ui.input("gatehouse", JSON.stringify({ toolCallId, toolName, args: input }));
    if (answer !== "allow") return { block: true, reason: answer ?? "Gatehouse gave no answer" };
  });

  const servers = JSON.parse(readFileSync(process.env.GATEHOUSE_MCP_SERVERS_FILE, "utf8"));
  const clients = await Promise.all(Object.entries(servers).map(([name, settings]) => connect(name, settings)));
  for (const client of clients) {
    for (const tool of client.tools) pi.registerTool(adapt(client, tool));
  }
  pi.on("before_agent_start", ({ systemPrompt }) => ({
    systemPrompt: [systemPrompt, ...clients.map((client) => client.instructions)].filter(Boolean).join("\n\n"),
  }));
}

function adapt(client, tool) {
  return {
    name: modelName(`mcp__${client.name}__${tool.name}`),
    label: tool.name,
    description: tool.description ?? tool.name,
    parameters: tool.inputSchema,
    async execute(_id, args) {
      const result = await client.call(tool.name, args);
      const content = (result.content ?? []).map(modelContent);
      if (content.length === 0) content.push({ type: "text", text: JSON.stringify(result.structuredContent ?? {}) });
      if (result.isError) throw new Error(content.map((part) => part.text ?? "").join("\n"));
      return { content, details: {} };
    },
  };
}

// modelName is one that every model API takes, and that depends on no other tool.
function modelName(name) {
  if (/^[\w-]{1,64}$/.test(name)) return name;
  return `${name.replace(/[^\w-]/g, "_").slice(0, 55)}_${createHash("sha256").update(name).digest("hex").slice(0, 8)}`;
}

function modelContent(part) {
  if (part.type === "image") return { type: "image", data: part.data, mimeType: part.mimeType };
  return { type: "text", text: part.type === "text" ? part.text : JSON.stringify(part) };
}
