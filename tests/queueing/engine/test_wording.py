import pytest

from queueing.engine import wording


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("seller_state", "MA", "seller state MA"),
        ("Country", "Congo, DRC", "Country “Congo, DRC”"),
        ("assignment_group", "Group 70", "Group 70"),
        ("opened_by", "Opened by  301", "Opened by 301"),
        ("size", "3.0", "size 3"),
        ("vendor", None, "no vendor"),
        ("seller_id", "e8b3a3a38279a82f0e5d006d5e5b7d2c", "seller id e8b3a3a3…"),
        ("vendor", "The Very Long Trading Company Ltd", "vendor “The Very Long Trading Compa…”"),
    ],
)
def test_a_value_is_named_as_a_person_would_say_it(name, value, words):
    assert wording.named(name, value) == words
