"""A generated market among 2,000 US towns, written straight into the tables."""

import time

import numpy as np
import pandas as pd
import zipcodes
from django.db import connection

from core import bulk
from core.units import DAY
from intake.models import Attribute
from intake.storing import revisions
from recommender.models import JOB, Carrier, Shipment

TOWNS = 2000
SHIPPERS = 3000
DAYS = 90
EQUIPMENT = np.array(["Dry van", "Reefer", "Flatbed", "Step deck", "Tanker"])


def prepare(count: int, still_open: int, carriers: int, histories: tuple[int, ...]) -> None:
    random = np.random.default_rng(0)
    now = time.time() // 1
    booked = count - still_open
    codes = pd.DataFrame(zipcodes.list_all()).query("zip_code_type == 'STANDARD'")
    every_town = (codes["city"] + ", " + codes["state"]).drop_duplicates()
    # In order of ZIP code, so that neighbours in the list are neighbours on the map.
    towns = every_town.sample(TOWNS, random_state=0).sort_index().to_numpy()

    measured = [f"Hauled {past}" for past in histories]
    names = np.array(measured + [f"C{number}" for number in range(carriers - len(measured))])
    of_measured = np.repeat(range(len(histories)), histories)
    of_others = random.integers(len(histories), carriers, booked - sum(histories))
    carrier = random.permutation(np.concatenate([of_measured, of_others]))
    suited = np.concatenate([carrier, random.integers(carriers, size=still_open)])
    home = random.integers(TOWNS, size=carriers)
    origin = (home[suited] + random.laplace(0, 4, count).astype(int)) % TOWNS
    destination = (origin + 10 * random.laplace(0, 15, count).astype(int) + 3) % TOWNS
    age = np.concatenate([np.linspace(DAYS, 1, booked), np.linspace(1, 0.01, still_open)])
    posted = now - age * DAY // 1
    distance = random.lognormal(6.2, 0.7, count).round()
    shipper = (origin * 7 + random.integers(5, size=count)) % SHIPPERS
    commodity = random.integers(40, size=count)
    loads = pd.DataFrame(
        {
            "reference": [f"L{number}" for number in range(count)],
            "posted_at": posted,
            "origin": towns[origin],
            "destination": towns[destination],
            "equipment": EQUIPMENT[suited % len(EQUIPMENT)],
            "mode": random.choice(["Full load", "Partial"], count, p=[0.8, 0.2]),
            "pickup_at": posted + 3 * DAY,
            "lapses_at": posted + 3 * DAY,
            "weight": random.integers(50, 450, count) * 100.0,
            "length": random.choice([48.0, 53.0], count),
            "distance": distance,
            "rate": (distance * random.normal(2.4, 0.3, count)).round(),
            "shipper": [f"Shipper {number}" for number in shipper],
            "carrier": np.concatenate([names[carrier], np.full(still_open, "")]),
            "booked_at": np.where(np.arange(count) < booked, posted + 600, np.nan),
            "attributes": [f'{{"commodity": "Kind {number}"}}' for number in commodity],
        },
    )
    fleet = pd.DataFrame(
        {"reference": names, "home": towns[home], "equipment": np.resize(EQUIPMENT, carriers)},
    )
    fleet = fleet.assign(name="", email="", radius=150.0, destinations="TX; GA", attributes="{}")
    with revisions.writing(JOB) as revision:
        stamp = {"given": "{}", "revision": revision}
        bulk.insert(Carrier, fleet.assign(**stamp))
        for part in bulk.chunks(loads):
            bulk.insert(Shipment, part.assign(**stamp))
        Attribute.objects.create(job=JOB, name="commodity")
    if connection.vendor == "postgresql":
        # As its autovacuum would have done by the time that anyone looked.
        connection.cursor().execute("VACUUM ANALYZE")
