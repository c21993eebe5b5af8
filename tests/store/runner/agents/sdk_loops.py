"""Tool loops on the official clients: `sdk_loops.py API [stream]`. Each tool logs that it ran."""

import json
import os
import sys
from pathlib import Path

case = json.load(sys.stdin)
case["tools"] = case["tools"][: int(os.environ.get("OWN_TOOLS", 99))]
SYSTEM, QUESTION = case["system"], {"role": "user", "content": case["text"]}
FUNCTIONS = [tool["function"] for tool in case["tools"]]
RESULTS = {"get_profile": '{"city": "Köln"}', "delete_account": '{"deleted": true}'}
RESULTS |= json.loads(os.environ.get("RESULTS", "{}"))
EXTRA = json.loads(os.environ.get("EXTRA", "{}"))
HOSTED = json.loads(os.environ.get("HOSTED", "[]"))


def run_tool(name):
    with Path("ran").open("a") as log:
        print(name, file=log)
    return RESULTS.get(name, "ok")


def chat_agent(stream):
    import openai

    completions = openai.OpenAI().chat.completions
    messages = [{"role": "system", "content": SYSTEM}, QUESTION]
    while True:
        request = {"model": "m", "messages": messages, "tools": case["tools"]} | EXTRA
        if stream:
            with completions.stream(**request) as events:
                message = events.get_final_completion().choices[0].message
        else:
            message = completions.create(**request).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.model_dump(exclude_none=True))
        for call in reversed(message.tool_calls):
            result = run_tool(call.function.name)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def responses_agent(stream):
    """It sends the whole history when streaming, and otherwise refers to the last response."""
    import openai

    responses = openai.OpenAI().responses
    tools = [{"type": "function"} | function for function in FUNCTIONS]
    request = {"model": "m", "instructions": SYSTEM, "tools": tools + HOSTED, "input": [QUESTION]}
    while True:
        if stream:
            with responses.stream(**request) as events:
                response = events.get_final_response()
        else:
            response = responses.create(**request)
        outputs = [
            {"type": "function_call_output", "call_id": call.call_id, "output": run_tool(call.name)}
            for call in response.output
            if call.type == "function_call"
        ]
        if not outputs:
            return response.output_text
        if stream:
            request["input"] += [item.model_dump(warnings=False) for item in response.output]
            request["input"] += outputs
        else:
            request |= {"previous_response_id": response.id, "input": outputs}


def anthropic_agent(stream):
    import anthropic

    client = anthropic.Anthropic()
    tools = [
        {"name": f["name"], "description": f["description"], "input_schema": f["parameters"]}
        for f in FUNCTIONS
    ]
    messages = [QUESTION]
    request = {
        "model": "m",
        "max_tokens": 9,
        "system": SYSTEM,
        "tools": tools + HOSTED,
        "extra_body": EXTRA,
    }
    while True:
        if stream:
            with client.messages.stream(messages=messages, **request) as events:
                message = events.get_final_message()
        else:
            message = client.messages.create(messages=messages, **request)
        if message.stop_reason != "tool_use":
            return message.content[-1].text
        results = [
            {"type": "tool_result", "tool_use_id": block.id, "content": run_tool(block.name)}
            for block in message.content
            if block.type == "tool_use"
        ]
        messages.append({"role": "assistant", "content": message.content})
        messages.append({"role": "user", "content": results})


agent = {"chat": chat_agent, "responses": responses_agent, "anthropic": anthropic_agent}[
    sys.argv[1]
]
print(json.dumps({"answer": agent(stream=sys.argv[2:] == ["stream"])}))
