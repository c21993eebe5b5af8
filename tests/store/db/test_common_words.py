from spanpin.db.common_words import common_words
from tests.support.traces import Trace, export


def asking(number, text, attributes=None):
    trace = Trace(f"r-{number}", attributes)
    trace.model(asked=text, says="Done")
    return trace


def test_a_word_is_common_once_five_other_customers_use_it(load):
    own = asking(0, "zorblat quuxer")
    five = [
        asking(n, "Hi,\nZorblat Größe" + " quuxer" * (n > 1), {"user.id": f"u-{n}"})
        for n in range(1, 6)
    ]
    words = common_words(load(export("runs.jsonl", own, *five)), own.trace_id)
    assert words & {"zorblat", "größe", "quuxer"} == {"zorblat", "größe"}


def test_a_few_conversations_without_a_user_id_may_be_one_customers(load):
    own, *others = (asking(n, "Is Tjarksen on the parcel?") for n in range(8))
    assert "tjarksen" not in common_words(load(export("runs.jsonl", own, *others)), own.trace_id)


def test_one_customer_or_conversation_counts_once(load):
    own = asking(0, "hello")
    customer = [asking(n, "eilidh", {"user.id": "u-1"}) for n in range(1, 9)]
    talk = [asking(n, "oisin", {"gen_ai.conversation.id": "c-1"}) for n in range(10, 19)]
    words = common_words(load(export("runs.jsonl", own, *customer, *talk)), own.trace_id)
    assert not words & {"eilidh", "oisin"}
