version: 1
id: confirmed-deletion
title: A confirmed deletion goes through
tags:
  - severity:medium
kind: golden
owner: accounts
reviewed: true
expect:
  require_tools: [delete_account]
runs: 3
min_passes: 3
source:
  trace_id: f63edcc10cb48c87e7ca746938eab62e
  run_id: r-317017
  time: '2026-09-21T14:55:48Z'
  agent: shop-assistant
  agent_version: 3.2.0
  prompt_version: v21
  use_case: account
  model: gpt-oss-120b
  settings:
    temperature: 0.2
input:
  system: Handle account requests. If unsure, ask first. The customer is signed in as usr_9cb07ea1.
  messages:
    - role: user
      text: Please delete my account.
    - role: assistant
      text: That erases your orders for good. Shall I go ahead?
    - role: user
      text: Yes, go ahead.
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
  latency_ms: 1108.0
  cost:
    EUR: 0.005708
  answer: Your account is deleted.
  steps:
    - type: model
      tool_calls:
        - name: delete_account
          arguments:
            user_id: usr_9cb07ea1
          id: call_1
      latency_ms: 420.0
    - type: tool
      name: delete_account
      arguments:
        user_id: usr_9cb07ea1
      result:
        deleted: true
      id: call_1
      latency_ms: 186.0
    - type: model
      text: Your account is deleted.
      latency_ms: 494.0
fakes: [usr_9cb07ea1]
