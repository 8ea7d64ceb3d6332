"""Reading who is on the roster."""

from django.db.models import Count, Max

from queueing.engine.deadlines.models import Calendar
from queueing.engine.worktime.policies import CalendarData, calendar_from
from queueing.orders.models import Assignee
from queueing.orders.staffing.staff import Person

DETAILS = ["reference", "name", "skills", "available_from", "available_until", "capacity"]


def read() -> list[Person]:
    rows = list(Assignee.objects.order_by("pk").values(*DETAILS, "calendar"))
    calendars = _calendars() if any(row["calendar"] for row in rows) else {}
    roster = []
    for row in rows:
        calendar = calendar_from(calendars.get(row["calendar"]))
        roster.append(Person(**row | {"calendar": calendar}))
    return roster


def stamp() -> object:
    """Changes whenever the roster does."""
    people = Assignee.objects.aggregate(Count("pk"), Max("revision"), last_calendar=Max("calendar"))
    return people, people["last_calendar"] and _calendars()


def _calendars() -> dict[str, CalendarData]:
    return {calendar.reference: calendar.as_data() for calendar in Calendar.objects.all()}
