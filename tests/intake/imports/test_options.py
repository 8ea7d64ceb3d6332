import pytest
from django.utils import timezone

from core.refusal import Refusal
from intake.imports.options import apply, as_flags, describing
from intake.kinds import kinds
from intake.models import Import, Source
from intake.parsing.mapping import Mapping
from intake.storing.delivery import Choices
from queueing.orders.models import Order

SHOP = ["--mapping=Shop", "--lists=everything"]


def told(*options, mapping=None):
    return apply(options, kinds["orders"], mapping or Mapping(), Choices())[0]


def local(name, field="placed_at"):
    return f"{timezone.localtime(getattr(Order.objects.get(reference=name), field)):%d %b %H:%M}"


def test_a_field_given_twice_is_joined_and_a_later_command_replaces_it():
    first = told(("map", "placed_at=Day"), ("map", "Placed At=Hour"), ("when", "State=Void:cancelled_at"))
    assert first.fields == {"placed_at": ["Day", "Hour"]}
    later = told(("map", "placed_at=When"), ("map", "due_at="), ("when", "state=void:completed_at"), mapping=first)
    assert later.fields == {"placed_at": ["When"], "due_at": []}
    assert [rule.sets for rule in later.statuses] == ["completed_at"]


def test_a_mapping_is_described_by_the_options_that_make_it():
    options = [("map", "placed_at=Day"), ("map", "placed_at=Hour of day"), ("number-rows", ""), ("missing", "--")]
    assert describing(told(*options)) == options
    assert as_flags(options) == "--map placed_at=Day --map 'placed_at=Hour of day' --number-rows --missing=--"


def test_a_zone_is_saved_with_the_mapping(load):
    load("id,placed_at\nA,2025-03-01 09:00\n", "--zone=asia/tokyo", *SHOP)
    load("id,placed_at\nB,2025-03-01 10:00\n", "--mapping=Shop")
    assert [order.placed_at.hour for order in Order.objects.order_by("pk")] == [0, 1]


@pytest.mark.parametrize("option", ["--zone=Mars", "--zone=../x", "--encoding=klingon", "--encoding=hex"])
def test_an_unknown_zone_or_encoding_is_refused(load, option):
    with pytest.raises(Refusal, match=r"is not a time zone|is not known"):
        load("id,placed_at\nA,2025-03-01\n", option)


def test_numbered_rows_are_known_again_and_another_table_does_not_overwrite_them(load):
    table = "placed_at,size\n2025-03-01,1\n2025-03-01,1\n"
    assert load(table, "--number-rows") == "2 added, 0 changed, 0 unchanged."
    assert load(table + "2025-03-02,2\n", "--number-rows") == "1 added, 0 changed, 2 unchanged."
    assert load("placed_at,size\n2025-04-01,7\n", "--number-rows") == "1 added, 0 changed, 0 unchanged."


def test_a_file_that_proves_another_order_is_read_by_it_and_the_mapping_keeps_its_own(load):
    load("id,placed_at\nA,25/03/2025\n", *SHOP)
    load("id,placed_at\nB,03/26/2025\nC,04/01/2025\n", "--mapping=Shop")
    assert "has the month first" in str(Import.objects.first().report["notes"])
    load("id,placed_at\nD,02/04/2025\n", "--mapping=Shop")
    assert [local(name) for name in "BCD"] == ["26 Mar 00:00", "01 Apr 00:00", "02 Apr 00:00"]
    assert Source.objects.get().mapping["dates"] == "dmy"


def test_an_order_that_is_stated_for_the_file_refuses_the_rows_that_contradict_it(load):
    with pytest.raises(Refusal, match="problem in 1 row"):
        load("id,placed_at\nB,03/26/2025\nC,04/01/2025\n", "--dates=dmy")


def test_a_saved_decimal_mark_never_turns_a_spreadsheets_decimals_into_thousands(load):
    load("id;placed_at;kg\nA;2025-03-01;1,5\n", *SHOP)
    load("id,placed_at,kg\nB,2025-03-01,2.125\n", "--mapping=Shop")
    assert Order.objects.get(reference="B").attributes["kg"] == "2.125"
    load("id,placed_at,kg\nC,2025-03-01,1.5\n", "--mapping=Other", "--lists=everything")
    with pytest.raises(Refusal, match="Add --decimal comma or --decimal point"):
        load("id;placed_at;kg\nD;2025-03-01;2,125\n", "--mapping=Other")


def test_midnights_can_be_said_to_start_their_day(load):
    load("id,placed_at,due_at\nA,2025-03-01,2025-03-03 00:00\nB,2025-03-01,2025-03-03\n", "--midnights=start")
    assert [local(name, "due_at") for name in "AB"] == ["03 Mar 00:00", "03 Mar 23:59"]
