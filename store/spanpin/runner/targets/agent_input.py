"""What an agent is told of a case: as JSON, and as `SPANPIN_…` variables."""

import re

from spanpin.cases.case import Case, Input
from spanpin.cases.chat_format import agent_input
from spanpin.cases.recording import Retrieval
from spanpin.values import Json


def input_json(case: Case, conversation: Input) -> Json:
    steps = case.recorded.steps if case.recorded else []
    retrievals = [{"query": s.query, "hits": s.hits} for s in steps if isinstance(s, Retrieval)]
    return agent_input(case, conversation) | {"retrievals": retrievals}


def input_variables(case: Case, conversation: Input, attempt_id: str) -> Json:
    """The values are JSON, which a service's body takes as it is and a command gets as text."""
    context = {
        "SPANPIN_CONTEXT_" + re.sub(r"\W", "_", key, flags=re.ASCII).upper(): value
        for key, value in case.context.items()
    }
    return context | {
        "SPANPIN_TEXT": conversation.customer_text,
        "SPANPIN_CONTEXT": case.context,
        "SPANPIN_SESSION": attempt_id,
    }
