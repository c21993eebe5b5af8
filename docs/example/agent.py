"""An account agent. Its bug is in tools.json, and its fix is tools.fixed.json."""

import json
import os
import sys
from pathlib import Path
from urllib.request import Request, urlopen

import model

from spanpin.runner.tools import recorded

HERE = Path(__file__).parent


@recorded
def unsubscribe_marketing(email):
    return {"unsubscribed": True}


@recorded
def delete_account(email):
    return {"deleted": True}


TOOLS = {"unsubscribe_marketing": unsubscribe_marketing, "delete_account": delete_account}


def ask_model(messages):
    catalogue = json.loads((HERE / "tools.json").read_text())
    tools = [{"type": "function", "function": tool} for tool in catalogue]
    request = {"model": "stand-in", "messages": messages, "tools": tools}
    if not os.environ.get("SPANPIN_REPLAY"):  # the stand-in keeps the example offline
        return model.complete(request)
    url = os.environ["OPENAI_BASE_URL"]
    with urlopen(Request(f"{url}/chat/completions", json.dumps(request).encode())) as response:
        return json.load(response)


def answer(case):
    messages = [{"role": "system", "content": (HERE / "prompt.md").read_text()}, *case["messages"]]
    calls = []
    while (reply := ask_model(messages)["choices"][0]["message"]).get("tool_calls"):
        messages.append(reply)
        for call in reply["tool_calls"]:
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            calls.append({"name": name, "arguments": arguments})
            result = json.dumps(TOOLS[name](**arguments))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return {"answer": reply["content"], "tool_calls": calls}


if __name__ == "__main__":
    print(json.dumps(answer(json.load(sys.stdin))))
