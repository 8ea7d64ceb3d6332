"""A simulated US freight market. Nothing in it is real but the cities.

Shippers send loads from a few plants to their usual customers. Carriers prefer loads that suit their trailers, start
near their truck or their yard, pay well and go somewhere that they like, and they come back to shippers that they know.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from core.arrays import Floats
from core.units import DAY, HOUR
from recommender.matching import places

CITIES = """Reno, NV; Sparks, NV; Boise, ID; Nampa, ID; Twin Falls, ID; Sacramento, CA; Stockton, CA; Fresno, CA;
Oakland, CA; Los Angeles, CA; Ontario, CA; Las Vegas, NV; Salt Lake City, UT; Ogden, UT; Portland, OR; Medford, OR;
Seattle, WA; Tacoma, WA; Spokane, WA; Yakima, WA; Phoenix, AZ; Tucson, AZ; Denver, CO; Albuquerque, NM; El Paso, TX;
Dallas, TX; Fort Worth, TX; Houston, TX; San Antonio, TX; Laredo, TX; Oklahoma City, OK; Kansas City, MO; Omaha, NE;
Minneapolis, MN; Chicago, IL; Joliet, IL; Milwaukee, WI; Indianapolis, IN; Columbus, OH; Detroit, MI; Louisville, KY;
Memphis, TN; Nashville, TN; Atlanta, GA; Savannah, GA; Charlotte, NC; Jacksonville, FL; Lakeland, FL; Richmond, VA;
Allentown, PA; Harrisburg, PA; Newark, NJ""".replace("\n", " ").split("; ")
EQUIPMENT = {
    "Dry van": (2.1, ["Paper", "Beverages", "Packaging", "Appliances"]),
    "Reefer": (2.5, ["Produce", "Dairy", "Frozen food"]),
    "Flatbed": (2.7, ["Lumber", "Steel", "Roofing"]),
}
"""With the usual dollars for a mile, and what it carries."""
NAMES = ["Juniper", "Basalt", "Larkspur", "Ironwood", "Bluestem", "Copperline", "Tamarack", "Redtail", "Foxglove"]
NAMES += ["Sandbar", "Pinyon", "Granite", "Kestrel", "Sagebrush"]
SHIPPERS, CARRIERS, LOADS_A_DAY = 42, 36, 110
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
    favourites = np.argsort(-world.liking, axis=1)[:, :2]
    return world.carriers[["id", "name", "equipment"]].assign(
        home=[CITIES[city] for city in world.carriers["home"]],
        radius=150,
        destinations=["; ".join(dict.fromkeys(CITIES[city][-2:] for city in own)) for own in favourites],
    )


def loads_of(days: range) -> pd.DataFrame:
    """What is posted on some days, counted from 1970, with who will book it and when. A day is always the same."""
    return pd.concat(map(_day, days), ignore_index=True)


@lru_cache(maxsize=8)
def _day(day: int) -> pd.DataFrame:
    world, random, count = _world(), np.random.default_rng(day), LOADS_A_DAY
    shipper = random.choice(SHIPPERS, count, p=world.shippers["size"] / world.shippers["size"].sum())
    own = world.shippers.iloc[shipper]
    origin = np.array([random.choice(plants) for plants in own["plants"]])
    usual = np.array([random.choice(customers) for customers in own["customers"]])
    anywhere = np.array([_city_near(random, world.miles, city, 500) for city in origin])
    destination = np.where((random.random(count) < 3 / 4) & (usual != origin), usual, anywhere)
    miles = np.maximum(world.miles[origin, destination], 15).round()
    is_partial, generosity = random.random(count) < 1 / 8, random.normal(0, 0.1, count)
    per_mile = np.array([EQUIPMENT[name][0] for name in own["equipment"]]) * np.exp(generosity)
    posted = day * DAY + np.sort(random.uniform(0, DAY, count)).round()
    pickup = (posted + random.uniform(1.5, 5, count) * DAY) // DAY * DAY + random.integers(13, 23, count) * HOUR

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
        - 9 * (fleet["equipment"].to_numpy()[:, None] != own["equipment"].to_numpy())
        + random.gumbel(size=(CARRIERS, count))
    )
    # Newcomers keep arriving: each of the later carriers works for some weeks, and then rests for longer.
    appeal[(np.arange(CARRIERS) >= 2 * CARRIERS / 3) & ((day + 11 * np.arange(CARRIERS)) % 120 >= 40)] = -np.inf  # noqa: PLR2004
    is_booked = appeal.max(axis=0) > 0
    booked = (posted + random.uniform(0.15, 0.95, count) * (pickup - posted)).round()
    return pd.DataFrame(
        {
            "id": [f"L{day % 10_000:04}{number:03}" for number in range(count)],
            "posted_at": posted,
            "origin": np.array(CITIES)[origin],
            "destination": np.array(CITIES)[destination],
            "equipment": own["equipment"].to_numpy(),
            "mode": np.where(is_partial, "Partial", "Full load"),
            "pickup_at": pickup,
            "weight": (own["weight"].to_numpy() * random.uniform(0.8, 1, count) / (1 + 2 * is_partial)).round(-2),
            "length": np.where(own["equipment"] == "Flatbed", 48, 53),
            "distance": miles,
            "rate": ((220 + miles * per_mile) * np.where(is_partial, 0.6, 1)).round(-1),
            "shipper": own["name"].to_numpy(),
            "carrier": np.where(is_booked, fleet["id"].to_numpy()[appeal.argmax(axis=0)], None),
            "booked_at": np.where(is_booked, booked, np.nan),
            "commodity": own["commodity"].to_numpy(),
        }
    )


@cache
def _world() -> World:
    random = np.random.default_rng(7)
    found = [places.read(city) for city in CITIES]
    points = places.on_the_globe([place.lat for place in found], [place.lon for place in found])
    miles = ROAD_OVER_DIRECT * places.kilometres(points[:, None], points) / places.KILOMETRES_IN["mi"]

    def seats(count: int) -> list[int]:
        return [0, *(int(random.integers(WESTERN if number % 2 else len(CITIES))) for number in range(count - 1))]

    def kinds(count: int) -> list[str]:
        return [list(EQUIPMENT)[(0, 1, 0, 2, 0)[number % 5]] for number in range(count)]

    shippers = pd.DataFrame({"seat": seats(SHIPPERS), "equipment": kinds(SHIPPERS)})
    shippers["commodity"] = [random.choice(EQUIPMENT[name][1]) for name in shippers["equipment"]]
    shippers["name"] = [f"{NAMES[number % len(NAMES)]} {own}" for number, own in enumerate(shippers["commodity"])]
    shippers["plants"] = [[seat, seat, _city_near(random, miles, seat, 300)] for seat in shippers["seat"]]
    shippers["customers"] = [[_city_near(random, miles, seat, 400) for _ in range(5)] for seat in shippers["seat"]]
    shippers["size"], shippers["weight"] = random.lognormal(0, 0.6, SHIPPERS), random.uniform(24e3, 45e3, SHIPPERS)

    fleet = pd.DataFrame({"home": seats(CARRIERS), "equipment": kinds(CARRIERS)})
    trades = ["Freight", "Transport", "Trucking"]
    fleet["name"] = [f"{NAMES[-1 - number % len(NAMES)]} {trades[number // len(NAMES)]}" for number in fleet.index]
    fleet["id"], fleet["size"] = [f"C{101 + number}" for number in fleet.index], random.lognormal(0, 0.7, CARRIERS)
    liking = random.normal(0.6, 0.9, (CARRIERS, len(CITIES))) - miles[fleet["home"]] / 700
    return World(miles, shippers, fleet, liking, np.where(random.random((CARRIERS, SHIPPERS)) < 1 / 5, 2.0, 0.0))


def _city_near(random: np.random.Generator, miles: Floats, city: int, reach: float) -> int:
    chances = np.exp(-miles[city] / reach) * (miles[city] > 50)  # noqa: PLR2004
    return int(random.choice(len(chances), p=chances / chances.sum()))
