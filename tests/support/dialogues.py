"""Write a conversation as a script, and get its signals."""

import json
from typing import Any, NamedTuple

from spanpin.config.traces import TraceSettings
from spanpin.runs.conversation import as_conversation
from spanpin.signals.finding import find_signals
from tests.support.traces import Trace, text_message

TOOLS = {
    "contract_lookup": "Look up a contract.",
    "kb_search": "Search the help pages.",
    "refund_create": "Pay money back.",
    "cancel_subscription": "End a subscription.",
    "delete_account": "Close an account. Cannot be undone.",
    "address_update": "Change the address.",
    "unsubscribe_marketing": "Stop marketing mail.",
    "mail_send": "Send a mail.",
    "transfer_to_human": "Hand over to a person.",
}


class Uses(NamedTuple):
    tool: str
    arguments: Any = None
    result: Any = "ok"


def traces_of(
    *script, tools=TOOLS, system="You help the customers of a phone company.", one_trace=False
):
    """Texts alternate between customer and agent. Unless `one_trace`, each turn is a run."""
    traces, history, is_customer = [], [text_message("system", system)], True
    catalogue = json.dumps([{"name": name, "description": text} for name, text in tools.items()])
    for number, line in enumerate(script):
        if is_customer:
            attributes = {"gen_ai.conversation.id": "c-1"}
            if not (one_trace and traces):
                traces.append(Trace(f"r-{number}", attributes, at_s=number * 60))
            history.append(text_message("user", line))
            is_customer = False
            continue
        if isinstance(line, Uses):
            call = {"id": f"call-{number}", "name": line.tool, "arguments": line.arguments or {}}
            answer = {"role": "assistant", "parts": [{"type": "tool_call", **call}]}
        else:
            answer, is_customer = text_message("assistant", line), True
        traces[-1].model(
            {
                "gen_ai.tool.definitions": catalogue,
                "gen_ai.input.messages": json.dumps(history),
                "gen_ai.output.messages": json.dumps([answer]),
            }
        )
        history.append(answer)
        if isinstance(line, Uses):
            traces[-1].tool(line.tool, line.arguments or {}, result=line.result)
            part = {"type": "tool_call_response", "id": call["id"], "response": line.result}
            history.append({"role": "tool", "parts": [part]})
    return traces


def signals_in(*traces, trace_settings=None):
    trace_settings = trace_settings or TraceSettings()
    runs = [trace.run(trace_settings) for trace in traces]
    return find_signals(as_conversation(runs), trace_settings)


def raised(*script, **options):
    return [signal.signal for signal in signals_in(*traces_of(*script, **options))]
