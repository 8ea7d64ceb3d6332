from intake.models import Attribute


def attribute_names(job: str) -> list[str]:
    """In the order in which the files had them."""
    return list(Attribute.objects.filter(job=job).values_list("name", flat=True))
