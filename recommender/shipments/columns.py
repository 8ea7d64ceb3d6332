from intake.kinds import Column, Type
from intake.parsing.known.statuses import Meaning

TEXT = Type.TEXT
NUMBER = Type.NUMBER
BOOKING = ["carrier", "booked_at"]
PREFERENCES = ["equipment", "home", "radius", "destinations"]

CARRIERS = (
    Column("id", TEXT, "The code that your files of loads use for it", required=True),
    Column("name", TEXT, "The company's name"),
    Column("email", TEXT, "Where its invitation goes"),
    Column("equipment", TEXT, "What it runs, separated by commas"),
    Column("home", TEXT, "Where it is based, such as Reno, NV"),
    Column("radius", NUMBER, "How far from home a load may start"),
    Column("destinations", TEXT, "Where it likes to go, separated by semicolons"),
)

SHIPMENTS = (
    Column("id", TEXT, "The load's number in your system", required=True),
    Column("posted_at", Type.TIME, "When it was posted", required=True),
    Column("origin", TEXT, "Where it starts, such as Reno, NV", required=True),
    Column("destination", TEXT, "Where it goes, such as Boise, ID", required=True),
    Column("equipment", TEXT, "What it needs, such as Dry van"),
    Column("mode", TEXT, "Such as a full or a partial load"),
    Column("pickup_at", Type.DEADLINE, "When it is to be picked up"),
    Column("expires_at", Type.DEADLINE, "When it can no longer be booked"),
    Column(
        "cancelled_at", Type.TIME, "When it was cancelled", set_by=(Meaning.CANCELLED,), ends=True
    ),
    Column("weight", NUMBER, "Its weight"),
    Column("length", NUMBER, "The length of trailer that it needs"),
    Column("distance", NUMBER, "By road, in the site's unit"),
    Column("rate", NUMBER, "What the carrier is paid for the whole load"),
    Column("shipper", TEXT, "Whose load it is"),
    Column("origin_lat", NUMBER, "The origin's latitude"),
    Column("origin_lon", NUMBER, "The origin's longitude"),
    Column("destination_lat", NUMBER, "The destination's latitude"),
    Column("destination_lon", NUMBER, "The destination's longitude"),
    Column("carrier", TEXT, "Who booked it", ends=True),
    Column(
        "booked_at",
        Type.TIME,
        "When it was booked",
        set_by=(Meaning.BOOKED, Meaning.SHIPPED, Meaning.DONE),
        ends=True,
    ),
)
