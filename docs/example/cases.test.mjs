import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runAgent } from "./provider.mjs";

const rows = readFileSync("samples.jsonl", "utf8").trim().split("\n").map((row) => JSON.parse(row));

const checks = {
  first_tool: (tools, { names }) => expect(tools).toContain(names[0]),
  require_tools: (tools, { names }) => expect(names).toEqual(expect.arrayContaining(tools)),
  forbid_tools: (tools, { names }) => expect(names.filter((n) => tools.includes(n))).toEqual([]),
  answer: ({ contains_any = [], lacks = [], ...rest }, { answer }) => {
    const found = (phrases) => phrases.filter((p) => answer.toLowerCase().includes(p.toLowerCase()));
    if (contains_any.length) expect(found(contains_any), answer).not.toEqual([]);
    expect(found(lacks)).toEqual([]);
    expect(rest, "add checks for these").toEqual({});
  },
};

for (const row of rows) {
  test(row.id, async () => {
    expect(row.case.follow_ups ?? [], "play these turns too").toEqual([]);
    const { answer, tool_calls } = await runAgent(row.case);
    const names = tool_calls.map((call) => call.name);
    expect(names, "each call needs a name").not.toContain(undefined);
    expect(answer || names.length, "the agent did nothing").toBeTruthy();
    for (const [name, wanted] of Object.entries(row.expect)) {
      expect(checks, "add a check for it").toHaveProperty(name);
      checks[name](wanted, { answer, names });
    }
  });
}
