"""What must stay in a case, so that a fixed agent can still pass it.

No attempt can tell this: a model that lacks the request, the tool or the data fails all the more.
"""

from spanpin.cases.case import Case
from spanpin.runner.shrinking.fairness import conversation, fields, prompt, steps, tools, values
from spanpin.runner.shrinking.fairness.facts import CaseFacts
from spanpin.runner.shrinking.parts import Need


def needs_of(case: Case) -> list[Need]:
    facts = CaseFacts(case)
    rules = prompt.rules_in(facts)
    return [
        *conversation.needs(facts),
        *prompt.needs(facts, rules),
        *tools.needs(facts),
        *steps.needs(facts),
        *values.needs(facts),
        *fields.needs(facts, rules),
    ]
