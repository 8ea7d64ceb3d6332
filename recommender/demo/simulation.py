"""A simulated US freight market. Nothing in it is real but the cities.

Shippers send loads from a few plants to their usual customers. Carriers prefer loads that suit
their trailers, start near their truck or their yard, pay well and go somewhere that they like, and
they come back to shippers that they know.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import cycle, islice, product

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.units import DAY, HOUR
from recommender.matching import places

CITIES = """Reno, NV; Sparks, NV; Boise, ID; Nampa, ID; Twin Falls, ID; Sacramento, CA;
Stockton, CA; Fresno, CA; Oakland, CA; Los Angeles, CA; Ontario, CA; Las Vegas, NV;
Salt Lake City, UT; Ogden, UT; Portland, OR; Medford, OR; Seattle, WA; Tacoma, WA; Spokane, WA;
Yakima, WA; Phoenix, AZ; Tucson, AZ; Denver, CO; Albuquerque, NM; El Paso, TX; Dallas, TX;
Fort Worth, TX; Houston, TX; San Antonio, TX; Laredo, TX; Oklahoma City, OK; Kansas City, MO;
Omaha, NE; Minneapolis, MN; Chicago, IL; Joliet, IL; Milwaukee, WI; Indianapolis, IN; Columbus, OH;
Detroit, MI; Louisville, KY; Memphis, TN; Nashville, TN; Atlanta, GA; Savannah, GA; Charlotte, NC;
Jacksonville, FL; Lakeland, FL; Richmond, VA; Allentown, PA; Harrisburg, PA;
Newark, NJ""".replace("\n", " ").split("; ")
EQUIPMENT = {
    "Dry van": (2.1, ["Paper", "Beverages", "Packaging", "Appliances"]),
    "Reefer": (2.5, ["Produce", "Dairy", "Frozen food"]),
    "Flatbed": (2.7, ["Lumber", "Steel", "Roofing"]),
}
"""With the usual dollars for a mile, and what it carries."""
NAMES = [
    "Juniper",
    "Basalt",
    "Larkspur",
    "Ironwood",
    "Bluestem",
    "Copperline",
    "Tamarack",
    "Redtail",
    "Foxglove",
    "Sandbar",
    "Pinyon",
    "Granite",
    "Kestrel",
    "Sagebrush",
]
TRADES = ["Freight", "Transport", "Trucking"]
EQUIPMENT_IN_TURN = ["Dry van", "Reefer", "Dry van", "Flatbed", "Dry van"]
SHIPPERS = 42
CARRIERS = 36
LOADS_A_DAY = 110
SHORTEST_TRIP = 50
NEWCOMERS_CYCLE_DAYS = 120
NEWCOMERS_WORKING_DAYS = 40
ROAD_OVER_DIRECT = 1.18
IN_RENO = "C101"
"""The carrier that the demo signs in as."""
WESTERN = 20
"""The first cities, among which the market is densest."""


@dataclass(frozen=True)
class World:
    miles: Floats
    shippers: pd.DataFrame
    carriers: pd.DataFrame
    liking: Floats
    """Of each carrier, for each destination."""
    loyalty: Floats
    """Of each carrier, to each shipper."""


def carriers() -> pd.DataFrame:
    world = _world()
    destinations = []
    for liking in world.liking:
        favourite_states = [CITIES[city][-2:] for city in np.argsort(-liking)[:2]]
        destinations.append("; ".join(dict.fromkeys(favourite_states)))
    return world.carriers[["id", "name", "equipment"]].assign(
        home=[CITIES[city] for city in world.carriers["home"]],
        radius=150,
        destinations=destinations,
    )


def loads_of(days: range) -> pd.DataFrame:
    """What is posted on some days, counted from 1970, with who will book it and when.

    A day is always the same.
    """
    return pd.concat(map(_day, days), ignore_index=True)


@lru_cache(maxsize=8)
def _day(day: int) -> pd.DataFrame:
    world = _world()
    random = np.random.default_rng(day)
    count = LOADS_A_DAY
    shipper = random.choice(
        SHIPPERS,
        count,
        p=world.shippers["size"] / world.shippers["size"].sum(),
    )
    shippers = world.shippers.iloc[shipper]
    origin = np.array([random.choice(plants) for plants in shippers["plants"]])
    usual = np.array([random.choice(customers) for customers in shippers["customers"]])
    anywhere = np.array([_city_near(random, world.miles, city, 500) for city in origin])
    destination = np.where((random.random(count) < 3 / 4) & (usual != origin), usual, anywhere)
    miles = np.maximum(world.miles[origin, destination], 15).round()
    is_partial = random.random(count) < 1 / 8
    generosity = random.normal(0, 0.1, count)
    per_mile = np.array([EQUIPMENT[name][0] for name in shippers["equipment"]]) * np.exp(generosity)
    posted = day * DAY + np.sort(random.uniform(0, DAY, count)).round()
    pickup_day = (posted + random.uniform(1.5, 5, count) * DAY) // DAY
    pickup = pickup_day * DAY + random.integers(13, 23, count) * HOUR

    fleet = world.carriers
    home = fleet["home"].to_numpy()[:, None]
    # Which carriers are looking, and where their trucks are, changes from day to day.
    truck = np.array([random.choice(np.argsort(-liked)[:5]) for liked in world.liking])[:, None]
    appeal = (
        np.maximum(-world.miles[home, origin] / 90, -world.miles[truck, origin] / 90 - 1)
        + world.liking[:, destination]
        + world.loyalty[:, shipper]
        + np.log(fleet["size"].to_numpy())[:, None]
        + 6 * generosity
        - 9 * (fleet["equipment"].to_numpy()[:, None] != shippers["equipment"].to_numpy())
        + random.gumbel(size=(CARRIERS, count))
    )
    # Newcomers keep arriving: each later carrier works for some weeks, and then rests for longer.
    numbers = np.arange(CARRIERS)
    comes_and_goes = numbers >= 2 * CARRIERS / 3
    is_resting = (day + 11 * numbers) % NEWCOMERS_CYCLE_DAYS >= NEWCOMERS_WORKING_DAYS
    appeal[comes_and_goes & is_resting] = -np.inf
    is_booked = appeal.max(axis=0) > 0
    booked = (posted + random.uniform(0.15, 0.95, count) * (pickup - posted)).round()
    full_weight = shippers["weight"].to_numpy() * random.uniform(0.8, 1, count)
    return pd.DataFrame(
        {
            "id": [f"L{day % 10_000:04}{number:03}" for number in range(count)],
            "posted_at": posted,
            "origin": np.array(CITIES)[origin],
            "destination": np.array(CITIES)[destination],
            "equipment": shippers["equipment"].to_numpy(),
            "mode": np.where(is_partial, "Partial", "Full load"),
            "pickup_at": pickup,
            "weight": np.where(is_partial, full_weight / 3, full_weight).round(-2),
            "length": np.where(shippers["equipment"] == "Flatbed", 48, 53),
            "distance": miles,
            "rate": ((220 + miles * per_mile) * np.where(is_partial, 0.6, 1)).round(-1),
            "shipper": shippers["name"].to_numpy(),
            "carrier": np.where(is_booked, fleet["id"].to_numpy()[appeal.argmax(axis=0)], None),
            "booked_at": np.where(is_booked, booked, np.nan),
            "commodity": shippers["commodity"].to_numpy(),
        },
    )


@cache
def _world() -> World:
    random = np.random.default_rng(7)
    cities = [places.read(city) for city in CITIES]
    points = places.on_the_globe([city.lat for city in cities], [city.lon for city in cities])
    direct = places.kilometres(points[:, None], points)
    miles = ROAD_OVER_DIRECT * direct / places.KILOMETRES_IN["mi"]

    shippers = _shippers(random, miles)
    fleet = _fleet(random)
    liking = random.normal(0.6, 0.9, (CARRIERS, len(CITIES))) - miles[fleet["home"]] / 700
    loyalty = np.where(random.random((CARRIERS, SHIPPERS)) < 1 / 5, 2.0, 0.0)
    return World(miles, shippers, fleet, liking, loyalty)


def _shippers(random: np.random.Generator, miles: Floats) -> pd.DataFrame:
    seats = _seats(random, SHIPPERS)
    equipment = list(islice(cycle(EQUIPMENT_IN_TURN), SHIPPERS))
    commodities = [random.choice(EQUIPMENT[name][1]) for name in equipment]
    plants = [[seat, seat, _city_near(random, miles, seat, 300)] for seat in seats]
    customers = []
    for seat in seats:
        customers.append([_city_near(random, miles, seat, 400) for _ in range(5)])
    return pd.DataFrame(
        {
            "name": [f"{name} {goods}" for name, goods in zip(cycle(NAMES), commodities)],
            "equipment": equipment,
            "commodity": commodities,
            "plants": plants,
            "customers": customers,
            "size": random.lognormal(0, 0.6, SHIPPERS),
            "weight": random.uniform(24e3, 45e3, SHIPPERS),
        },
    )


def _fleet(random: np.random.Generator) -> pd.DataFrame:
    names = [f"{name} {trade}" for trade, name in product(TRADES, reversed(NAMES))]
    return pd.DataFrame(
        {
            "id": [f"C{101 + number}" for number in range(CARRIERS)],
            "name": names[:CARRIERS],
            "home": _seats(random, CARRIERS),
            "equipment": list(islice(cycle(EQUIPMENT_IN_TURN), CARRIERS)),
            "size": random.lognormal(0, 0.7, CARRIERS),
        },
    )


def _seats(random: np.random.Generator, count: int) -> list[int]:
    """The first is in Reno, and every other one after it in the west."""
    seats = [0]
    for number in range(count - 1):
        choices = WESTERN if number % 2 else len(CITIES)
        seats.append(int(random.integers(choices)))
    return seats


def _city_near(random: np.random.Generator, miles: Floats, city: int, reach: float) -> int:
    chances = np.where(miles[city] > SHORTEST_TRIP, np.exp(-miles[city] / reach), 0)
    return int(random.choice(len(chances), p=chances / chances.sum()))
