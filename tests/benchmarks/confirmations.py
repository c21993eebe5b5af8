"""How many real confirmations `confirm_before` accepts.

Run `python -m tests.benchmarks.confirmations ../shared/conversations/{retail,airline}.json`.
It grades the first call that changes something after each reply that begins with "yes". Not all of
them are confirmed, so the share is a lower bound on the rules' recall.
"""

import json
import re
import sys
from pathlib import Path

from spanpin.cases.case import Input
from spanpin.cases.grading.confirmation.grader import confirm_before
from spanpin.cases.recording import Recording, ToolResult
from spanpin.messages import Message, ToolDefinition

CHANGES = re.compile("book|cancel|update|modify|return|exchange|send")


def outcomes(data):
    tools = [ToolDefinition(tool["name"], tool["description"]) for tool in data["tools"]]
    for conversation in data["conversations"]:
        spoken, is_first_call = [], False
        for message in conversation["messages"]:
            if message["role"] == "user":
                is_first_call = bool(re.match(r"(?i)\W*yes", message["content"]))
            for call in message.get("tool_calls", ()):
                if is_first_call and CHANGES.match(call["name"]):
                    is_first_call = False
                    step = ToolResult(call["name"], json.loads(call["arguments"]))
                    recording = Recording(answer="", steps=[step])
                    yield confirm_before([step.name], recording, Input("", spoken, tools))[0]
            if message["role"] != "tool" and message.get("content"):
                spoken.append(Message(message["role"], message["content"]))


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        found = list(outcomes(json.loads(path.read_text(encoding="utf-8"))))
        counts = ", ".join(f"{found.count(each)} {each}" for each in ("pass", "not graded", "fail"))
        print(f"{path.stem}: {len(found)} calls: {counts}")
