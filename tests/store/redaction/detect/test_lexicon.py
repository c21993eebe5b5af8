import msgspec

from spanpin.redaction.detect.lexicon import WordTable


def test_a_stored_word_table_knows_its_words_and_no_others():
    numbers = {"a": 1, "an": 2, "ann": 3, "anna": 4, "annabel": 5, "über": 6}
    table = msgspec.msgpack.decode(msgspec.msgpack.encode(WordTable.of(numbers)), type=WordTable)
    assert {word: table[word] for word in numbers} == numbers
    assert [table[word] for word in ("", "anne", "bob")] == [0, 0, 0]
