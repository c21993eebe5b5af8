"""The account agent of the sample traces: a plain tool loop that imports nothing from spanpin.

Its bug is in prompt.md, and prompt.fixed.md has the fix. Its model is scripted; see model.py.
"""

import json
import os
import re
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

HERE = Path(__file__).parent

TOOLS = {
    "get_profile": lambda user_id: {"email": "customer@example.org"},
    "unsubscribe_marketing": lambda email: {"unsubscribed": True},
    "delete_account": lambda user_id: {"deleted": True},
    "ask_clarification": lambda question: {"asked": True},
}


def ask_model(messages):
    catalogue = json.loads((HERE / "tools.json").read_text(encoding="utf-8"))
    tools = [{"type": "function", "function": tool} for tool in catalogue]
    body = {"model": "scripted", "messages": messages, "tools": tools}
    if not (url := os.environ.get("OPENAI_BASE_URL")):  # as under promptfoo or Vitest
        import model

        return model.complete(body)
    request = Request(f"{url}/chat/completions", json.dumps(body).encode())
    with build_opener(ProxyHandler({})).open(request) as response:  # the model is on this machine
        return json.load(response)


def answer(case):
    # In production the session says who is signed in. Here the case's recorded prompt does.
    user = re.search(r"signed in as (\w+)", case["system"])
    prompt = (HERE / "prompt.md").read_text(encoding="utf-8").strip()
    system = prompt.replace("{user}", user[1] if user else "guest")
    messages, calls = [{"role": "system", "content": system}, *case["messages"]], []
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
