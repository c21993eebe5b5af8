# Every section and key of format version 1.
version: 1
traces:
  attributes: {acme.task: use_case}
  prices:
    stand-in: {input: 0.15, output: 0.6, cache_read: 0.05, cache_write: 0.2, currency: EUR}
  currency: EUR
  rates: {USD: 0.92}
redaction:
  allow: [support@example.com]
  deny: [Project Falcon]
  patterns: {badge: 'B-(\d{9})'}
  spacy_models: []
run:
  agent: agent:answer
  folder: .
  tools: recorded
  local_tools: [final_answer]
  model:
    url: http://127.0.0.1:8377/v1
    name: stand-in
    key_env: GATEWAY_KEY
    system_prompt: prompt.md
    tools: tools.json
    settings: {temperature: 0}
    max_steps: 5
  judge: {url: 'http://127.0.0.1:8377/v1', name: stand-in, key_env: JUDGE_KEY, settings: {temperature: 0}}
  parallel: 2
  timeout: 30s
suite:
  cases: evals/cases
  postmortems: postmortems
  failure_modes: [routing/destructive-on-soft-intent]
  owner: accounts
