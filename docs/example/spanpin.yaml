version: 1
run:
  agent: agent:answer
  tools: recorded
  model:
    system_prompt: prompt.md
    tools: tools.json
