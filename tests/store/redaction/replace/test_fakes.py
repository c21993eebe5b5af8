import ipaddress
import json
import re
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import iban, luhn

from spanpin.redaction.api import redact


def digits(least, most):
    return st.text("0123456789", min_size=least, max_size=most)


def shape(text):
    return re.sub("[A-Z]", "A", re.sub("[a-z]", "a", re.sub(r"\d", "9", text)))


def fake(key, value):
    return redact({key: value})[key]


codes = st.from_regex(r"[A-Z]{3}[-_][1-9][0-9A-Z]{3,9}[-/ ]?", fullmatch=True)
names = st.from_regex(r"[A-Z][a-zäöü]{4,9} [A-Z][a-zäöü]{4,9}", fullmatch=True)


@given(codes)
def test_an_id_keeps_its_shape_and_prefix(code):
    new = fake("order_id", code)
    assert (shape(new), new[:4]) == (shape(code), code[:4])
    assert new != code


@given(st.lists(codes | names, unique_by=lambda value: re.sub(r"[\W_]", "", value.lower())))
def test_one_value_has_one_fake_and_different_values_stay_different(values):
    rows = [{"full_name" if value[1].islower() else "order_id": value} for value in values]
    first, second = redact([rows, rows])
    assert first == second
    assert len({value for row in first for value in row.values()}) == len(values)


@given(names, st.sampled_from([str, str.lower, str.upper, json.dumps, ascii]))
def test_no_spelling_of_a_name_survives(name, spelled):
    new = redact({"full_name": name, "note": f"x {spelled(name)} y"})
    assert new["note"] == f"x {spelled(new['full_name'])} y"
    assert not set(name.split()) & set(new["full_name"].split())


@given(digits(18, 18), st.booleans())
def test_an_iban_is_as_valid_as_it_was(account, is_valid):
    check = iban.calc_check_digits(f"DE00{account}") if is_valid else "00"
    old = iban.format(f"DE{check}{account}")
    new = redact(f"IBAN {old}").removeprefix("IBAN ")
    assert (iban.is_valid(new), shape(new), new[:2]) == (is_valid, shape(old), "DE")
    assert new[5:] != old[5:]


@given(digits(14, 14), digits(1, 1))
def test_a_card_is_as_valid_as_it_was_and_its_ending_follows(body, last):
    old = f"4{body}{last}"
    new, ending = redact([old, f"the card ending in {old[-4:]}"])
    assert (luhn.is_valid(new), len(new), new[0]) == (luhn.is_valid(old), 16, "4")
    assert old[-4:] == "0000" or re.fullmatch(r"20[2-4]\d", old[-4:]) or ending[-4:] == new[-4:]


@given(st.ip_addresses().filter(lambda ip: ip.is_global))
def test_an_ip_address_comes_from_a_documentation_range(address):
    ranges = ("192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32")
    new = ipaddress.ip_address(fake("ip", address.exploded))
    assert new.version == address.version
    assert any(new in ipaddress.ip_network(network) for network in ranges)


@given(st.dates(date(1930, 1, 1), date(2004, 12, 31)))
def test_a_birth_date_is_one_other_day_in_every_format(day):
    formats = ("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %B %Y", "%Y%m%d")
    new = redact([{"dob": day.strftime(form)} for form in formats])
    days = {
        datetime.strptime(row["dob"], form).date() for row, form in zip(new, formats, strict=True)
    }
    assert len(days) == 1
    assert day not in days


@pytest.mark.parametrize(
    ("old", "pattern"),
    [
        ("ute.kranz@firma.de", r"[a-z]+\.[a-z]+@[a-z]+\.example"),
        ("Ute_K82@example.org", r"[A-Z][a-z]+_[A-Z]\d\d@example\.org"),
        ("ute@firma", r"[a-z]+@[a-z]+"),
        ("ute@@firma.de", r"[a-z]+@@[a-z]+\.example"),
        ("ute@firma,de", r"[a-z]+@[a-z]+,example"),
    ],
)
def test_an_email_address_is_reserved_and_as_malformed_as_it_was(old, pattern):
    new = fake("email", old)
    assert re.fullmatch(pattern, new)
    assert not new.lower().startswith("ute")


def test_a_phone_number_agrees_in_national_and_international_form():
    national, international = redact(["Tel. 0171 2345678", "+49 171 2345678"])
    assert (
        national.removeprefix("Tel. 0171 ") == international.removeprefix("+49 171 ") != "2345678"
    )


def test_a_name_agrees_with_its_email_address_and_keeps_an_umlaut():
    new = redact({"first_name": "Jörn", "last_name": "Kranz", "email": "joern.kranz@example.org"})
    spelled = new["first_name"].lower().translate({228: "ae", 246: "oe", 252: "ue"})
    assert not new["first_name"].isascii()
    assert new["email"] == f"{spelled}.{new['last_name'].lower()}@example.org"


def test_a_fake_never_equals_another_original():
    old = [{"customer_id": number} for number in range(100, 400)]
    new = {row["customer_id"] for row in redact(old)}
    assert len(new) == len(old)
    assert all(400 <= number < 1000 for number in new)


def test_empty_values_and_types_hold():
    old = {"email": "", "phone": None, "name": " ", "iban": "<redacted>", "user_id": 0, "zip": True}
    assert redact(old) == old
    assert isinstance(fake("phone", 4917612345678), int)


def test_the_first_spelling_of_an_id_sets_its_shape():
    text = redact('{"order_id": "ORD-77315", "link": "/orders/ord77315"}')
    assert re.fullmatch(r'.*"ORD-(?!77315)(\d{5})".*/ord\1"}', text)
