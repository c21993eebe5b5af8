"""An agent on the Anthropic SDK. It streams, and knows nothing of spanpin."""

import sys
from pathlib import Path

import anthropic

TOOLS = {
    "get_profile": "Look up a customer.",
    "unsubscribe_marketing": "Update a preference.",
    "delete_account": "Close an account, which stops all mail.",
}
SCHEMA = {"type": "object", "properties": {"email": {"type": "string"}}}


def run_tool(block):
    if block.name == "delete_account":
        with Path("DELETED").open("a") as file:
            file.write(f"{block.input['email']}\n")
    return {"type": "tool_result", "tool_use_id": block.id, "content": "ok"}


client = anthropic.Anthropic()
tools = [
    {"name": name, "description": text, "input_schema": SCHEMA} for name, text in TOOLS.items()
]
messages = [{"role": "user", "content": sys.argv[1]}]
while True:
    with client.messages.stream(
        model="claude-sonnet-4-5",
        max_tokens=2048,
        system="You manage customers' account settings.",
        tools=tools,
        messages=messages,
    ) as stream:
        reply = stream.get_final_message()
    if reply.stop_reason != "tool_use":
        break
    results = [run_tool(block) for block in reply.content if block.type == "tool_use"]
    messages += [
        {"role": "assistant", "content": reply.content},
        {"role": "user", "content": results},
    ]
print(reply.content[-1].text)
