"""Short ways to set up and look at a market. Times given as numbers are hours from now."""

from itertools import count

from django.utils import timezone

from accounts.models import Role, User
from core.units import DAY
from intake import simulated
from recommender.carriers.listing import Listing
from recommender.demo import simulation
from recommender.matching.filters import Filters
from recommender.models import Carrier, Member, Shipment
from tests.helpers import PASSWORD, hours, load_orders

_numbers = count()


def shipment(name, origin="Reno, NV", destination="Boise, ID", posted=-1, pickup=48, **more):
    own = {"id": name, "posted_at": hours(posted), "origin": origin, "destination": destination}
    return own | {"pickup_at": hours(pickup)} | more


def hauled(carrier, times, origin="Reno, NV", destination="Boise, ID", days_ago=5, **more):
    """One a day, up to some days ago."""
    starts = [-24 * (days_ago + back) for back in range(times)]
    return [
        shipment(
            f"H{next(_numbers)}", origin, destination, at, at + 2, carrier=carrier, booked_at=hours(at + 1), **more
        )
        for at in starts
    ]


def post(*rows, kind="shipments"):
    return load_orders(rows, kind=kind)


def enrol(name, /, **preferences):
    load_orders([{"id": name} | preferences], kind="carriers")
    return carrier(name)


def carrier(name):
    return Carrier.objects.get(reference=name)


def driver_of(name):
    user = User.objects.create_user(name.lower(), PASSWORD, roles=[Role.CARRIER])
    Member.objects.create(user=user, carrier=carrier(name))
    return user


def stored(name):
    return Shipment.objects.get(reference=name)


def cards(name):
    """By the load's id, best first."""
    listing = Listing(carrier(name))
    return {card.load.reference: card for card in listing.cards(listing.matches(Filters()))}


def matches(name):
    return {load: card.match for load, card in cards(name).items()}


def small_market():
    """Acme runs vans out of Reno, and Zenith reefers out of Dallas."""
    van, reefer = {"equipment": "Dry van", "shipper": "Mill"}, {"equipment": "Reefer", "shipper": "Dairy"}
    post(
        *hauled("Acme", 14, **van),
        *hauled("Zenith", 20, "Dallas, TX", "Houston, TX", **reefer),
        shipment("usual", rate=1000, distance=400, weight=40_000, **van),
        shipment("nearby", "Sparks, NV", "Nampa, ID", pickup=96, weight=10_000, **van),
        shipment("back", "Nampa, ID", "Sparks, NV", pickup=72, equipment="Dry van"),
        shipment("texan", "Dallas, TX", "Houston, TX", **reefer),
    )


def simulated_loads(days):
    """The demo's, as they stand now."""
    now = timezone.now().timestamp()
    loads = simulation.loads_of(range(int(now // DAY) - days, int(now // DAY) + 1)).query("posted_at <= @now")
    loads[["carrier", "booked_at"]] = loads[["carrier", "booked_at"]].where(loads["booked_at"] <= now, axis="index")
    return loads.astype(dict.fromkeys(["weight", "length", "distance", "rate"], str))


def simulated_market(loads):
    simulated.load("carriers", simulation.carriers().astype(str))
    simulated.load("shipments", loads)
