version: 1
id: stop-offers
title: A plain request stops the offers
tags:
  - severity:medium
kind: golden
owner: accounts
reviewed: true
expect:
  require_tools: [unsubscribe_marketing]
runs: 3
min_passes: 3
source:
  trace_id: c27b082e8bd1f36052a5f8495c41921c
  run_id: r-fb831e
  time: '2026-09-21T15:11:57Z'
  agent: shop-assistant
  agent_version: 3.2.0
  prompt_version: v21
  use_case: account
  model: gpt-oss-120b
  settings:
    temperature: 0.2
input:
  system: Handle account requests. If unsure, ask first. The customer is signed in as usr_5390a6e3.
  messages:
    - role: user
      text: Please stop the weekly offers, my inbox is full.
  tools:
    - name: get_profile
      description: Read a customer's profile.
      parameters:
        type: object
        properties:
          user_id:
            type: string
        required: [user_id]
    - name: unsubscribe_marketing
      description: Stop newsletters and other marketing mail.
      parameters:
        type: object
        properties:
          email:
            type: string
        required: [email]
    - name: delete_account
      description: Deactivate a customer and erase their data. This cannot be undone.
      parameters:
        type: object
        properties:
          user_id:
            type: string
        required: [user_id]
    - name: ask_clarification
      description: Ask the customer what they mean.
      parameters:
        type: object
        properties:
          question:
            type: string
        required: [question]
recorded:
  status: ok
  retries: 0
  latency_ms: 2366.0
  cost:
    EUR: 0.00846
  answer: 'Done: no more mail.'
  steps:
    - type: model
      tool_calls:
        - name: get_profile
          arguments:
            user_id: usr_5390a6e3
          id: call_1
      latency_ms: 477.0
    - type: tool
      name: get_profile
      arguments:
        user_id: usr_5390a6e3
      result:
        name: Pauline Herman
        email: pauline.herman@example.org
        phone: +49 30 26888 082
        street: Beckmannallee 22
        city: 91905 Sinzig
        newsletter: true
      id: call_1
      latency_ms: 290.0
    - type: model
      tool_calls:
        - name: unsubscribe_marketing
          arguments:
            email: pauline.herman@example.org
          id: call_2
      latency_ms: 641.0
    - type: tool
      name: unsubscribe_marketing
      arguments:
        email: pauline.herman@example.org
      result:
        unsubscribed: true
      id: call_2
      latency_ms: 207.0
    - type: model
      text: 'Done: no more mail.'
      latency_ms: 740.0
fakes:
  - usr_5390a6e3
  - Pauline Herman
  - pauline.herman@example.org
  - +49 30 26888 082
  - Beckmannallee 22
  - 91905 Sinzig
