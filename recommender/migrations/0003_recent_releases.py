from datetime import timedelta

import zipcodes
from django.apps.registry import Apps
from django.db import migrations
from django.utils import timezone

LEAST_US_TOWNS = 5


def tell_of_recent_releases(apps: Apps, schema_editor: object) -> None:
    """Booked showed these from their own table, and now shows notices."""
    Notice = apps.get_model("recommender", "Notice")
    recent = apps.get_model("recommender", "Release").objects.filter(at__gt=timezone.now() - timedelta(days=7))
    for release in recent.select_related("shipment").order_by("at"):
        if release.carrier != release.shipment.carrier:
            words = "Your booking has been released, and the load is no longer yours."
            Notice.objects.create(
                shipment=release.shipment, carrier=release.carrier, at=release.at, words=words, is_emailed=True
            )


def end_invitations_after_withdrawals(apps: Apps, schema_editor: object) -> None:
    apps.get_model("recommender", "Carrier").objects.filter(members__user__is_active=False).update(invited_at=None)


def keep_us_towns_on_the_map(apps: Apps, schema_editor: object) -> None:
    """They were looked up whatever the unit. With no country, they now are only if it is miles."""
    in_kilometres = apps.get_model("recommender", "ShipmentSettings").objects.filter(distance_unit="km")
    if not in_kilometres.exists():
        return
    loads = apps.get_model("recommender", "Shipment").objects.order_by()
    named = {
        text.casefold() for end in ("origin", "destination") for text in loads.values_list(end, flat=True).distinct()
    }
    towns = {f"{code['city']}, {code['state']}".casefold() for code in zipcodes.list_all()}  # type: ignore[no-untyped-call]
    if len(towns & {text.rstrip("0123456789 -") for text in named}) >= LEAST_US_TOWNS:
        in_kilometres.update(country="US")


class Migration(migrations.Migration):
    dependencies = [("recommender", "0002_notices_and_country")]

    operations = [
        migrations.RunPython(tell_of_recent_releases),
        migrations.RunPython(end_invitations_after_withdrawals),
        migrations.RunPython(keep_us_towns_on_the_map),
    ]
