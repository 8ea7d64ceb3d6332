import pytest

from core.refusal import Refusal
from recommender.carriers import directory
from recommender.models import Carrier
from recommender.shipments import selectors, services
from tests.recommender.freight import cards, carrier, enrol, post, shipment, stored

pytestmark = pytest.mark.django_db


def ids():
    return sorted(Carrier.objects.values_list("reference", flat=True))


def test_spellings_of_a_carrier_are_one_carrier_within_a_file_and_across_files():
    post(shipment("A", carrier="Öl Express"), shipment("B", carrier="ÖL EXPRESS"))
    post(shipment("C", carrier="öl  express"))
    assert (ids(), selectors.bookings_of(carrier("Öl Express")).count()) == (["Öl Express"], 3)


@pytest.mark.parametrize("written", ["mc7", "ACME"])
def test_an_id_or_a_name_is_found_in_any_case(written):
    enrol("MC7", name="Acme")
    post(shipment("A", carrier=written))
    assert (ids(), stored("A").carrier, directory.carrier_named(written).reference) == (["MC7"], "MC7", "MC7")


def test_neither_a_file_of_carriers_nor_a_dispatcher_adds_another_spelling(market, dispatcher):
    post({"id": "ACME", "home": "Reno, NV"}, kind="carriers")
    with pytest.raises(Refusal, match="There is already a carrier Acme"):
        services.add_carrier(dispatcher, {"reference": "acme"})
    assert (ids(), carrier("Acme").home) == (["Acme", "Zenith"], "Reno, NV")


def test_a_name_that_two_carriers_share_is_refused(load):
    post({"id": "1", "name": "Acme"}, {"id": "2", "name": "ACME"}, kind="carriers")
    with pytest.raises(Refusal, match="is the name of several carriers"):
        load([shipment("A", carrier="Acme")], kind="shipments")
    assert ids() == ["1", "2"]


@pytest.mark.parametrize("by_file", [True, False])
def test_a_carrier_known_only_by_name_keeps_its_history_when_it_gets_an_id(acme, dispatcher, by_file):
    post(row := shipment("released", carrier="Acme"))
    services.release(dispatcher, stored("released").pk)
    if by_file:
        enrol("007", name="ACME", home="Reno, NV")
    else:
        services.add_carrier(dispatcher, {"reference": "007", "name": "ACME"})
    post(row)
    assert (ids(), directory.carrier_of(acme).name, stored("released").state) == (["007", "Zenith"], "ACME", "open")
    assert cards("007")["usual"].reasons[0] == "You hauled Reno to Boise 14 times"


def test_a_carrier_that_somebody_has_named_is_not_taken_for_its_namesake(market):
    enrol("Acme", name="Acme of Reno")
    enrol("007", name="Acme")
    assert (ids(), selectors.bookings_of(carrier("007")).count()) == (["007", "Acme", "Zenith"], 0)
