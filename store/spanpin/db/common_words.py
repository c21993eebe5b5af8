"""The words that many customers' conversations share: the vocabulary of the business."""

import re
from collections import Counter

from spanpin.db.store import Store

_SAMPLE = 120
_FEWEST_CUSTOMERS = 5
_CONVERSATIONS_PER_CUSTOMER = 4
"""Without a user id, several conversations may be one customer's, whose name they all share."""
_SPANS_EACH = 3
_CHARACTERS_EACH = 60_000
_PIECES_EACH = 400
_ESCAPE = re.compile(rb"\\+(?:u([0-9a-f]{4})|[nrt])")
_ONLY_WORDS = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256))

# A customer counts once, however often they wrote or their conversation was recorded. The
# longest spans of a customer's last run hold the conversation so far.
_QUERY = rf"""
WITH runs AS (
    SELECT trace_id, start_ns,
        nullif(regexp_extract(facets, '(?i)\n[\w.]*(?:user|customer)[._]?id=(.+)', 1), '')
            AS user_id,
        coalesce(user_id, nullif(conversation, ''), trace_id) AS customer
    FROM (FROM run_rows ORDER BY trace_id = $run DESC, hash(trace_id) LIMIT {_SAMPLE * 10})
), sample AS (
    SELECT arg_max(trace_id, start_ns) AS trace_id, count(user_id) > 0 AS has_id
    FROM runs GROUP BY customer
    HAVING NOT bool_or(trace_id = $run) ORDER BY hash(customer) LIMIT {_SAMPLE}
), longest AS MATERIALIZED (
    SELECT rowid AS span, trace_id, attributes, events, pieces[-{_PIECES_EACH}:] AS pieces
    FROM step_rows WHERE rowid IN (
        SELECT step_rows.rowid FROM step_rows SEMI JOIN sample USING (trace_id)
        QUALIFY row_number() OVER (PARTITION BY trace_id ORDER BY size DESC) <= {_SPANS_EACH})
), rejoined AS (
    SELECT span, string_agg(right(piece, {_CHARACTERS_EACH}), '' ORDER BY place) AS long_values
    FROM (SELECT span, unnest(pieces) AS id, generate_subscripts(pieces, 1) AS place FROM longest)
    JOIN piece_rows USING (id) GROUP BY span
)
SELECT encode(string_agg(text, ' ')), bool_or(has_id)
FROM (
    SELECT trace_id, right(concat(events, attributes, long_values), {_CHARACTERS_EACH}) AS text
    FROM longest LEFT JOIN rejoined USING (span)
) JOIN sample USING (trace_id) GROUP BY trace_id
"""


def common_words(store: Store, trace_id: str) -> frozenset[str]:
    """In lower case, from a sample of the other customers. A small export has none."""
    sample = store.rows(_QUERY, {"run": trace_id})
    conversations: Counter[str] = Counter()
    for text, has_id in sample:
        conversations.update(
            dict.fromkeys(_words(text), _CONVERSATIONS_PER_CUSTOMER if has_id else 1)
        )
    needed = max(_FEWEST_CUSTOMERS, len(sample) // 20) * _CONVERSATIONS_PER_CUSTOMER
    return frozenset(word for word, count in conversations.items() if count >= needed)


def _words(text: bytes) -> set[str]:
    """Splitting bytes is several times as quick as a regular expression."""
    text = _ESCAPE.sub(_unescaped, text)
    distinct = b" ".join(set(text.translate(_ONLY_WORDS).split()))
    return set(re.findall(r"[^\W_]+", distinct.decode(errors="ignore").lower()))


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return chr(int(escape[1], 16)).encode(errors="ignore") if escape[1] else b" "
