from django.urls import URLPattern


def urls() -> list[URLPattern]:
    return []
