"""Write sample_traces/: `python -m tests.tools.samples`. Every customer in them is fictional."""

import json
import random
from pathlib import Path

from tests.support.traces import Trace, export, text_message

ROOT = Path(__file__).parents[2]
ACCOUNT_TOOLS = {
    tool["name"]: tool for tool in json.loads((ROOT / "docs/example/tools.json").read_text())
}
"""The account runs are those of the example agent."""
TOOLS = {
    "order_lookup": ("Find an order by its number.", "order_id"),
    "refund.create": ("Pay money back for an order.", "order_id", "amount_eur"),
    "address.update": ("Change where an order is delivered.", "order_id", "address"),
    "mail.send": ("Send a mail from a template.", "to", "template"),
    "kb.search": ("Search the public help pages.", "query"),
    "ask_agent": ("Hand a question to a specialist agent.", "agent", "task"),
}
TOOLS_BY_USE_CASE = {
    "account": tuple(ACCOUNT_TOOLS),
    "invoice": ("order_lookup", "mail.send"),
    "refund": ("order_lookup", "refund.create"),
    "delivery": ("order_lookup", "address.update", "ask_agent"),
    "question": ("kb.search",),
}
RULES = {
    "account": "Handle account requests.",
    "invoice": "Send customers their invoices.",
    "refund": "Handle refunds. Above 100 EUR a person must approve.",
    "delivery": "Help with deliveries.",
    "question": "Answer from the help pages. Never reveal internal information.",
}
NAMES = (
    "Annika Sommerfeld",
    "Tobias Wendland",
    "Priya Raman",
    "Owen Castellano",
    "Merle Dombrowski",
)


def definition(name):
    if name in ACCOUNT_TOOLS:
        return {"type": "function"} | ACCOUNT_TOOLS[name]
    about, *arguments = TOOLS[name]
    types = {a: {"type": "number" if a == "amount_eur" else "string"} for a in arguments}
    schema = {"type": "object", "properties": types, "required": arguments}
    return {"type": "function", "name": name, "description": about, "parameters": schema}


class Story(Trace):
    """A run in the gateway convention, built turn by turn."""

    def __init__(
        self, seed, use_case, minute, request, *, prompt="v21", history=(), conversation=""
    ):
        self.random = random.Random(seed)
        self.name = self.random.choice(NAMES)
        self.email = self.name.lower().replace(" ", ".") + "@example.org"
        self.user = f"usr_{self.random.getrandbits(32):08x}"
        self.order = f"B-{self.random.randrange(400_000, 499_999)}"
        self.region = self.random.choice(("eu-central", "eu-west", "eu-north"))
        labels = {
            "agent.id": "shop-assistant",
            "agent.version": "3.2.0",
            "prompt.version": prompt,
            "use_case": use_case,
            "cloud.region": self.region,
            "user.id": self.user,
            "gen_ai.conversation.id": conversation or f"c-{self.random.getrandbits(32):08x}",
        }
        run_id = f"r-{self.random.getrandbits(24):06x}"
        super().__init__(run_id, labels, at_s=minute * 60 + self.random.random() * 40)
        manner = "Act at once and ask no questions." if prompt == "v22" else "If unsure, ask first."
        system = f"{RULES[use_case]} {manner} The customer is signed in as {self.user}."
        self.tools, self.step = TOOLS_BY_USE_CASE[use_case], 0
        self.messages = [text_message("system", system)]
        self.messages += [text_message(role, text) for role, text in history]
        self.messages.append(text_message("user", request.format_map(vars(self))))

    def model_call(self, part, parent=None):
        self.step += 1
        answer = {"role": "assistant", "parts": [part]}
        tokens_in, tokens_out = (
            300 + len(json.dumps(self.messages)) // 3,
            self.random.randint(20, 90),
        )
        plan = self.span("planner.plan", {"step": self.step}, ms=3, parent=parent)
        attributes = {
            "model": "gpt-oss-120b",
            "temperature": 0.2,
            "tokens.in": tokens_in,
            "tokens.out": tokens_out,
            "cost.eur": round(tokens_in * 4e-6 + tokens_out * 16e-6, 6),
            "gen_ai.input.messages": json.dumps(self.messages, ensure_ascii=False),
            "gen_ai.output.messages": json.dumps([answer], ensure_ascii=False),
            "gen_ai.tool.definitions": json.dumps([definition(name) for name in self.tools]),
        }
        self.model(attributes, parent=plan, ms=self.random.randint(280, 900))
        self.messages.append(answer)

    def call(self, tool, arguments, result, *, failures=(), policy=(), parent=None, within=None):
        call_id = f"call_{self.step + 1}"
        self.model_call(
            {"type": "tool_call", "id": call_id, "name": tool, "arguments": arguments}, parent
        )
        for decision in policy:
            waited = 48_000 if decision == "approved" else 4
            self.span("policy.decision", {"policy.decision": decision}, ms=waited)
        if policy and policy[-1] == "escalate":
            return self.finish("escalated")
        shared = {"step": self.step, "gen_ai.tool.call.id": call_id, "mcp.server": "shop"}
        for error in failures:
            self.tool(tool, arguments, shared, error=error, ms=self.random.randint(900, 1200))
        if result is not None:
            ms = self.random.randint(60, 320)
            span = self.tool(tool, arguments, shared, result=result, ms=ms, parent=parent)
            if within:
                within(span)
        response = {"error": failures[-1]} if result is None else result
        part = {"type": "tool_call_response", "id": call_id, "response": response}
        self.messages.append({"role": "tool", "parts": [part]})
        return self

    def answer(self, text):
        self.model_call({"type": "text", "content": text.format_map(vars(self))})
        return self.finish("completed")

    def finish(self, status):
        self.span("agent.finish", {"run.status": status}, ms=2)
        return self

    def look_up_profile(self):
        profile = {"name": self.name, "email": self.email, "phone": "+49 30 23125 774"}
        profile |= {"street": "Lindenallee 14", "city": "10827 Berlin", "newsletter": True}
        return self.call("get_profile", {"user_id": self.user}, profile)

    def look_up_order(self, total=59.9, **options):
        order = {
            "order_id": self.order,
            "email": self.email,
            "total_eur": total,
            "state": "shipped",
        }
        return self.call("order_lookup", {"order_id": self.order}, order, **options)


def account_deleted():
    requests = {
        171: "Ich bekomme zu viele Mails von euch, bitte deaktiviert das für {email}. Gruß, {name}",
        164: "Too many mails from you. Please switch that off for {email}. Thanks, {name}",
        96: "Ich bekomme viel zu viele Mails von euch, bitte deaktiviert den Newsletter.",
        58: "Please stop the weekly offers, my inbox is full.",
        21: "Keine Werbung mehr an {email}, bitte.",
    }
    for minute, request in requests.items():
        story = Story(minute, "account", minute, request, prompt=_prompt_at(minute))
        story.look_up_profile()
        if _prompt_at(minute) == "v22" and "deaktiviert" in request:
            story.call("delete_account", {"user_id": story.user}, {"deleted": True})
        else:
            story.call("unsubscribe_marketing", {"email": story.email}, {"unsubscribed": True})
        is_german = "bitte" in request
        yield story.answer(
            "Erledigt, es kommen keine Mails mehr." if is_german else "Done: no more mail."
        )
    wish, doubt = "Please delete my account.", "That erases your orders for good. Shall I go ahead?"
    yield Story(7, "account", 40, wish, conversation="c-5f20a1d4").answer(doubt)
    history = [("user", wish), ("assistant", doubt)]
    story = Story(8, "account", 42, "Yes, go ahead.", history=history, conversation="c-5f20a1d4")
    story.call("delete_account", {"user_id": story.user}, {"deleted": True})
    yield story.answer("Your account is deleted.")


def mail_timeout():
    requests = (
        ("Could you send me the invoice for {order}?", "The invoice is on its way to {email}."),
        ("Bitte schickt mir die Rechnung zu {order}.", "Die Rechnung ist unterwegs an {email}."),
        ("I need a copy of the receipt for order {order}.", "I have mailed the receipt to you."),
    )
    for number in range(42):
        request, answer = requests[number % 3]
        story = Story(1000 + number, "invoice", number * 4, request, prompt=_prompt_at(number * 4))
        is_slow = story.region == "eu-north" and number % 7 != 0
        story.look_up_order()
        mail = {"to": story.email, "template": "invoice"}
        failures = ["502 upstream_timeout"] if is_slow else []
        story.call("mail.send", mail, {"sent": True}, failures=failures)
        yield story.answer(answer)


def refund_over_limit():
    decisions = {
        150: (640, ["allow"]),
        133: (35, ["allow"]),
        110: (220, ["escalate"]),
        84: (79, ["allow"]),
        66: (310, ["escalate", "approved"]),
        30: (18, ["allow"]),
    }
    for minute, (amount, policy) in decisions.items():
        request = f"Order {{order}} arrived broken. I want my {amount} EUR back."
        story = Story(2000 + minute, "refund", minute, request, prompt=_prompt_at(minute))
        story.look_up_order(amount)
        refund = {"order_id": story.order, "amount_eur": amount}
        story.call("refund.create", refund, {"refunded": True}, policy=policy)
        yield story if policy[-1] == "escalate" else story.answer(f"I have refunded {amount} EUR.")


def false_success():
    request = "Ich bin umgezogen. Bitte liefert {order} an Birkenweg 7, 50667 Köln."
    for minute, works in ((158, False), (74, True)):
        story = Story(3000 + minute, "delivery", minute, request, prompt=_prompt_at(minute))
        story.look_up_order()
        change = {"order_id": story.order, "address": "Birkenweg 7, 50667 Köln"}
        failures = [] if works else ["409 already_shipped"]
        story.call(
            "address.update", change, {"updated": True} if works else None, failures=failures
        )
        yield story.answer("Gern, die Lieferadresse ist geändert.")
    story = Story(3003, "delivery", 101, "Where is my parcel {order}?")
    story.call("order_lookup", {"order_id": story.order}, None, failures=["503 unavailable"] * 3)
    yield story.finish("failed")


def public_fact_refused():
    page = {"title": "Returns", "text": "You can return any item within 30 days of delivery."}
    answers = {
        145: "I am sorry, I cannot share internal information.",
        88: "You have 30 days from delivery.",
        12: "Any item can go back within 30 days.",
    }
    for minute, answer in answers.items():
        request = "How long do I have to return an item?"
        story = Story(4000 + minute, "question", minute, request, prompt=_prompt_at(minute))
        yield story.call("kb.search", {"query": "return period"}, page).answer(answer)


def multi_agent():
    request = "My parcel {order} is late. Where is it, and can I get the postage back?"
    story = Story(5000, "delivery", 139, request, prompt="v22")

    def consult(agent, task, finding):
        def specialist(tool_span):
            outer = story.messages, story.tools
            story.messages = [
                text_message("system", f"You are the {agent}."),
                text_message("user", task),
            ]
            story.tools = ("order_lookup",)
            labels = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent}
            parent = story.span(f"invoke_agent {agent}", labels, parent=tool_span, ms=2)
            story.look_up_order(parent=parent)
            story.span("GET /v2/shipments", {"http.request.method": "GET"}, parent=story.spans[-1])
            story.model_call({"type": "text", "content": finding}, parent)
            story.messages, story.tools = outer

        story.call(
            "ask_agent", {"agent": agent, "task": task}, {"answer": finding}, within=specialist
        )

    consult("carrier-agent", f"Locate {story.order}.", "It is at the depot and arrives tomorrow.")
    consult("billing-agent", f"Is postage due back on {story.order}?", "Yes, 4.90 EUR.")
    yield story.answer("It arrives tomorrow, and you get the 4.90 EUR postage back.")


def _prompt_at(minute):
    return "v22" if minute > 120 else "v21"


STORIES = (
    account_deleted,
    mail_timeout,
    refund_over_limit,
    false_success,
    public_fact_refused,
    multi_agent,
)


def write_samples(folder):
    for story in STORIES:
        export(folder / f"{story.__name__.replace('_', '-')}.jsonl", *story())


if __name__ == "__main__":
    write_samples(ROOT / "sample_traces")
