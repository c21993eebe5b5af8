import json

from spanpin.runs.search import steps_with
from tests.support.traces import Trace


def test_a_phrase_is_found_wherever_it_lies_in_a_long_value():
    trace = Trace()
    for words in range(4080, 4200):
        trace.span("call", {"input": json.dumps("a " * words + "Grüße\naus Köln" + " b" * 5000)})
    trace.span("call", {"input": "Grüße aus Bonn" + " b" * 5000})
    assert steps_with(trace.run(), "GRÜSSE aus köln") == list(range(1, 121))
