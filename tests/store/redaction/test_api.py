import ast
import base64
import dataclasses
import json
import os
import random
import subprocess
import sys
from urllib.parse import parse_qs, quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langfuse import Langfuse
from langfuse.media import LangfuseMedia
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from spanpin.config.redaction import RedactionSettings
from spanpin.errors import SpanpinError
from spanpin.redaction.api import redact, redact_texts
from spanpin.redaction.escapes import Unescaped

PERSON = {"name": "Jörn Kranz", "email": "joern.kranz@example.org", "customer_id": 48213}


@pytest.mark.parametrize(
    ("encode", "decode"),
    [
        (json.dumps, json.loads),
        (
            lambda v: json.dumps(json.dumps(json.dumps(v))),
            lambda t: json.loads(json.loads(json.loads(t))),
        ),
        (repr, ast.literal_eval),
        (ascii, ast.literal_eval),
        (lambda v: f"q={quote(json.dumps(v))}", lambda t: json.loads(parse_qs(t)["q"][0])),
    ],
)
def test_encoded_values_come_back_in_their_form(encode, decode):
    new = redact(PERSON)
    assert new.keys() == PERSON.keys()
    assert not set(new.values()) & set(PERSON.values())
    assert decode(redact(encode(PERSON))) == new
    assert redact(encode(PERSON)) == encode(new)


def test_truncated_json_is_read_as_far_as_it_goes():
    assert "Long" not in redact('{"rows": [{"last_name": "Long", "first_name": "Summ')


@pytest.mark.parametrize(
    "hidden",
    [
        "Kra\u200bnzler",
        "kranzlers",
        "jkranzler-mbp",
        "JoernKranzler",
        "x_KRANZLER_1",
        "Kr&#97;nzler",
    ],
)
def test_a_known_name_is_found_in_disguise(hidden):
    new = redact({"last_name": "Kranzler", "tag": hidden})
    assert new["last_name"].lower() in Unescaped(new["tag"]).text.lower()


def test_a_coordinate_keeps_its_area_only():
    new = redact({"lat": 47.761234, "lng": -11.556789, "score": 47.123456})
    assert (int(new["lat"] * 10), int(new["lng"] * 10), new["score"]) == (477, -115, 47.123456)
    assert new["lat"] != 47.761234
    assert new["lng"] != -11.556789


def test_the_columns_of_a_table_are_the_keys_of_its_rows():
    table = {"columns": ["first_name", "zip", "total"], "rows": [("Will", "89501", 12345)]}
    new = redact(table)
    [(name, postcode, total)] = new["rows"]
    assert (name == "Will", postcode == "89501", total) == (False, False, 12345)
    assert new["columns"] == table["columns"]


def test_a_name_that_is_a_word_is_found_where_it_stands_alone():
    new = redact(["I'm Will Young", "Will", '<c fn="Will"/>', "Will it ship?"])
    first = new[0].split()[1]
    assert first != "Will"
    assert new[1:] == [first, f'<c fn="{first}"/>', "Will it ship?"]


def test_a_key_may_be_the_value_of_another():
    secret, colour = redact([{"key": "password", "value": "letmein"}, {"key": "x", "value": "red"}])
    assert secret["value"] != "letmein"
    assert (secret["key"], colour["value"]) == ("password", "red")


def test_keys_can_be_personal():
    new = redact({"ute@example.org": 1, "Ute Kranz": 2, "total": 3})
    assert list(new.values()) == [1, 2, 3]
    assert set(new) & {"ute@example.org", "Ute Kranz", "total"} == {"total"}


def test_a_short_id_spreads_to_ids_and_not_to_amounts():
    new = redact({"order_id": 42, "text": "order 42 costs 42 EUR", "amount": 42, "row": {"id": 42}})
    number = new["order_id"]
    assert number != 42
    assert new == {
        "order_id": number,
        "text": f"order {number} costs 42 EUR",
        "amount": 42,
        "row": {"id": number},
    }


def test_fits_the_hooks_of_langfuse_and_weave():
    assert redact(data=PERSON, span="ignored") == redact(PERSON) != PERSON
    assert redact(data=None) is None


def test_objects_are_not_passed_through():
    @dataclasses.dataclass
    class Customer:
        email: str

    class Client:
        def __init__(self):
            self.api_key = "hunter22"

    text = json.dumps(redact({"args": (Customer("ute@firma.de"), Client(), b"ute@firma.de")}))
    assert not any(value in text for value in ("ute@", "hunter22"))


def test_a_value_that_contains_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(SpanpinError, match="contains itself"):
        redact(loop)


def test_evidence_spreads_and_protected_values_stay():
    evidence = [{"enduser.id": "quietfox", "run.id": "r-771203"}]
    texts = ["quietfox wrote in run r-771203", "We told quietfox."]
    first, second = redact_texts(texts, evidence, RedactionSettings(), protected=["r-771203"])
    fake = first.removesuffix(" wrote in run r-771203")
    assert fake != "quietfox"
    assert second == f"We told {fake}."


@given(st.text("\\u0fx%2C3&#;\"'{}[]:=@. \n+-aÄİß²١\u0308\u200b\ud800", max_size=60), st.text())
def test_any_text_is_taken_and_a_value_beside_it_still_goes(syntax, prose):
    assert "kranz@firma" not in redact(f"{syntax} \n kranz@firma.de \n {prose}")
    assert all(
        isinstance(redact({key: syntax})[key], str)
        for key in ("dob", "ip", "iban", "name", "phone", "street", "user_id", "password", "email")
    )


def test_fakes_differ_between_processes_and_need_no_writable_home(tmp_path):
    (tmp_path / "file").touch()
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "file")}
    program = "import spanpin; print(spanpin.redact('usr_5be31c9d77'))"
    other = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert other.startswith("usr_")
    assert other.strip() not in ("usr_5be31c9d77", redact("usr_5be31c9d77"))


def exported_by_langfuse(work, **hook):
    sent, provider = InMemorySpanExporter(), TracerProvider()
    client = Langfuse(
        public_key=f"pk-{work.__name__}",  # Langfuse keeps one client for each key
        secret_key="sk-test",
        base_url="http://127.0.0.1:9",
        tracer_provider=provider,
        span_exporter=sent,
        **hook,
    )
    work(client, provider)
    client.shutdown()
    return [dict(span.attributes) for span in sent.get_finished_spans()]


def test_the_real_langfuse_client_masks_with_it():
    def observe(client, _):
        given = {"email": "ute.kranz@firma.de", "amount": 49.9}
        client.start_observation(name="step", input=given).end()

    [span] = exported_by_langfuse(observe, mask=redact)
    recorded = span["langfuse.observation.input"]
    assert ("kranz" in recorded, "49.9" in recorded) == (False, True)


def test_langfuse_masks_the_spans_of_other_instrumentation_too():
    def instrumented(client, provider):
        client.start_observation(name="step", as_type="tool", input="Ich bin Ute Kranz").end()
        attributes = {"gen_ai.prompt": "Mail an ute.kranz@firma.de", "gen_ai.usage.input_tokens": 9}
        provider.get_tracer("openai").start_span("chat", attributes=attributes).end()

    own, other = exported_by_langfuse(instrumented, mask_otel_spans=redact)
    assert "kranz" not in json.dumps([own, other]).lower()
    assert (own["langfuse.observation.type"], other["gen_ai.usage.input_tokens"]) == ("tool", 9)
    assert other["gen_ai.prompt"].startswith("Mail an ")


def test_a_langfuse_attachment_keeps_its_reference():
    media = LangfuseMedia(content_bytes=b"\x89PNG", content_type="image/png")
    assert redact({"image": media}) == {"image": media._reference_string}
    assert media._reference_string.startswith("@@@langfuseMedia:")


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
def test_an_image_becomes_a_placeholder(encode):
    image = encode(random.Random(1).randbytes(57 * 100)).decode()
    assert (
        redact(json.dumps({"png": image, "ok": 1})) == '{"png": "[binary data of 6 KB]", "ok": 1}'
    )


@pytest.mark.parametrize(
    ("name", "text", "rest"),
    [
        ("李小龙", "你好李小龙请稍等", "你好{}请稍等"),
        ("สมชาย", "สวัสดีสมชายครับ", "สวัสดี{}ครับ"),
        ("Марина", "передайте марине", "передайте {}"),
        ("Agnieszka", "paczka dla Agnieszki", "paczka dla {}"),
    ],
)
def test_a_known_name_is_found_in_any_script_and_with_any_ending(name, text, rest):
    new = redact({"first_name": name, "text": text})
    assert new["first_name"] != name
    assert new["text"].lower() == rest.format(new["first_name"]).lower()


def test_an_id_keeps_its_whole_prefix():
    new = redact({"payment_ids": ["store_credit_8245350", "certificate_4856383"]})["payment_ids"]
    assert [one.rstrip("0123456789") for one in new] == ["store_credit_", "certificate_"]
    assert not {"store_credit_8245350", "certificate_4856383"} & set(new)
