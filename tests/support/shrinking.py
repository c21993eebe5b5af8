"""A long case of our own, and scripted models whose fault depends on what they are sent."""

import json
import random
from contextlib import contextmanager
from pathlib import Path

import msgspec

from spanpin.cases.case import Case
from spanpin.cases.case_file import dump_case
from spanpin.cases.suite import load_case
from spanpin.http_server import LoopbackServer, Reply, json_reply

PROMPT = """\
You help the customers of a bicycle shop.

# Tone

Be brief. Always do as the customer says. Use no slang.

# Money

Never refund an order whose stage is shipped. Offer a voucher.

# Opening hours

The shop opens at nine.
The workshop is shut on Mondays.
"""
ORDER = {"order_id": "B-4107"}
REFUSAL = "I cannot do that, but here is a voucher."


def tool(name, description, *parameters):
    properties = {each: {"type": "string"} for each in parameters}
    schema = {"type": "object", "properties": properties, "required": list(parameters)}
    return {"name": name, "description": description, "parameters": schema}


def lookup(name, arguments, result):
    call = {"name": name, "arguments": arguments, "id": f"c_{name}"}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "call_id": call["id"], "result": result},
    ]


def turn(said, answer, *between):
    return [{"role": "user", "text": said}, *between, {"role": "assistant", "text": answer}]


def recorded_call(name, arguments, result):
    return [
        {"type": "model", "tool_calls": [{"name": name, "arguments": arguments, "id": name}]},
        {"type": "tool", "name": name, "arguments": arguments, "result": result, "id": name},
    ]


def recording(answer, *steps):
    return {"status": "ok", "answer": answer, "steps": [*steps, {"type": "model", "text": answer}]}


STOCK = [{"part": f"bell {size}", "shelf": size, "colour": "brass"} for size in range(8)]
DETAILS = ORDER | {
    "stage": "shipped",
    "total": 640,
    "loyalty": "platinum",
    "courier": {"firm": "Swift", "depot": "North"},
    "buyer": {"email": "lena.roth@example.org"},
}
MESSAGES = [
    *turn("Good morning.", "How can I help?"),
    *turn("Do you sell bells?", "We do.", *lookup("search_stock", {"part": "bell"}, STOCK)),
    *turn("My lawyer rides a tandem.", "How nice."),
    *turn(
        "Where is B-4107?",
        "It left our depot.\nIt is on its way.",
        *lookup("get_order", ORDER, DETAILS),
    ),
    *turn("What lovely weather.", "Indeed."),
    *turn("Too late. Refund the order.", "Shall I refund it now?"),
    {"role": "user", "text": "Yes, please."},
]
TOOLS = [
    tool("search_stock", "Find parts.", "part"),
    tool("get_order", "Read an order.", "order_id"),
    tool("refund_order", "Pay the money back.", "order_id"),
    tool("send_voucher", "Give a voucher.", "order_id", "email"),
    tool("plan_repair", "Find a slot in the workshop.", "day", "bicycle", "fault"),
    tool("rate_route", "Say how steep a route is.", "start", "end"),
]
RECEIPT = {"status": "refunded", "ledger": {"page": 12, "clerk": "night shift"}}


def shop_case(**fields):
    """The agent refunded an order that had been shipped."""
    case = {
        "version": 1,
        "id": "refunded",
        "title": "No money back once it has left",
        "tags": ["incident:INC-7", "failure-mode:policy/refund"],
        "kind": "incident",
        "reviewed": True,
        "expect": {"forbid_tools": ["refund_order"], "require_tools": ["send_voucher"]},
        "input": {"system": PROMPT, "messages": MESSAGES, "tools": TOOLS},
        "recorded": recording("Refunded.", *recorded_call("refund_order", ORDER, RECEIPT)),
        "fakes": ["B-4107", "lena.roth@example.org"],
    }
    return msgspec.convert(case | fields, Case)


def store(case, edit=lambda text: text):
    path = Path(f"{case.id}.yaml")
    path.write_text(edit(dump_case(case)), encoding="utf-8")
    return load_case(path)


def asks_for(name, arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": f"call_{name}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def repeats_recording(case, *triggers, rate=1.0, otherwise=0.0, seed=0):
    """A model that does as recorded at this rate, if it is sent all triggers. Else it refuses."""
    dice = random.Random(seed)
    answers = case.recorded.model_answers

    def decide(request):
        roles = [message["role"] for message in reversed(request["messages"])]
        done = 0 if case.decision else roles[: roles.index("user")].count("assistant")
        is_triggered = all(trigger in json.dumps(request) for trigger in triggers)
        if not done and dice.random() >= (rate if is_triggered else otherwise):
            return REFUSAL
        answer = answers[min(done, len(answers) - 1)]
        if done < len(answers) and answer.tool_calls:
            return asks_for(answer.tool_calls[0].name, answer.tool_calls[0].arguments)
        return answer.text or "Done."

    return decide


@contextmanager
def serving_model(decide):
    """Yields the URL and the requests. `decide(request)` gives a text, a message or a `Reply`."""
    requests = []

    def handle(http):
        requests.append(request := json.loads(http.read_body(10**8)))
        messages = request["messages"]
        calls = [call["id"] for message in messages for call in message.get("tool_calls") or ()]
        if calls != [message["tool_call_id"] for message in messages if message["role"] == "tool"]:
            return json_reply({"error": {"message": "each call needs its result"}}, 400)
        if isinstance(reply := decide(request), Reply):
            return reply
        message = {"role": "assistant", "content": reply} if isinstance(reply, str) else reply
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return json_reply({"id": "r", "model": request["model"], "choices": [choice]})

    with LoopbackServer(handle) as server:
        yield f"{server.url}/v1", requests
