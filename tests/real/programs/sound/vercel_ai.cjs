// Vercel's AI SDK: two clerks with tools, on two providers, and a lead that streams.
const { readFileSync } = require("node:fs");
const { anthropic } = require("@ai-sdk/anthropic");
const { openai } = require("@ai-sdk/openai");
const { generateText, stepCountIs, streamText, tool } = require("ai");
const { z } = require("zod");

const inputSchema = z.object({ order: z.number() });
const look_up_order = tool({
  inputSchema,
  execute: ({ order }) => `The price of order ${order} was ${140 + 7 * (order - 4100)} dollars.`,
});
const look_up_fee = tool({
  inputSchema,
  execute: ({ order }) => `The return fee of order ${order} is ${5 + ((order - 4100) % 9)} dollars.`,
});

async function main() {
  const prompt = readFileSync(0, "utf8").trim();
  const ask = async (model, system, tools) =>
    (await generateText({ model, system, tools, prompt, stopWhen: stepCountIs(3) })).text;
  const reports = await Promise.all([
    ask(anthropic("claude-haiku-4-5"), "You are the order clerk.", { look_up_order }),
    ask(openai.chat("gpt-5.4-mini"), "You are the policy clerk.", { look_up_fee }),
  ]);
  const system = "You are the lead. A refund is the order's price less its return fee.";
  console.log(await streamText({ model: openai("gpt-5.4-mini"), system, prompt: [prompt, ...reports].join("\n") }).text);
}

main();
