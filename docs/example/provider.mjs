// The agent as JavaScript tools call it: a case in, { answer, tool_calls } out.
import { execFileSync } from "node:child_process";

export const runAgent = (input) =>
  JSON.parse(execFileSync("python", ["agent.py"], { input: JSON.stringify(input) }));

export default class Provider {
  id = () => "account-agent";
  callApi = async (prompt, { vars }) => ({ output: runAgent(JSON.parse(vars.case)) });
}
