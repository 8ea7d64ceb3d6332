"""Two ways to put the same file into the same table."""

import io
from pathlib import Path

import tablib
from django.core.management import call_command
from import_export import fields, instance_loaders, resources

from benchmarks.queues.generated import ATTRIBUTES
from queueing.orders.models import Order


class OrderResource(resources.ModelResource):
    """Set up as its manual advises for bulk imports, and still able to update a known id."""

    reference = fields.Field(attribute="reference", column_name="id")

    class Meta:
        model = Order
        fields = ["reference", "placed_at", "due_at", "accepted_at", "completed_at"]
        import_id_fields = ["reference"]
        use_bulk = True
        batch_size = 1000
        skip_diff = True
        instance_loader_class = instance_loaders.CachedInstanceLoader

    def before_save_instance(self, instance: Order, row: dict[str, str], **kwargs: object) -> None:
        instance.attributes = {name: row[name] for name in ATTRIBUTES}
        instance.revision = 1


def ordersite(path: Path) -> None:
    call_command("load", "orders", str(path), stdout=io.StringIO(), stderr=io.StringIO())


def import_export(path: Path) -> None:
    dataset = tablib.Dataset().load(path.read_text(), format="csv")
    OrderResource().import_data(dataset, raise_errors=True)


def count() -> int:
    return Order.objects.count()
