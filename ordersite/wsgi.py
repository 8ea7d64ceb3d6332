import django

django.setup()

from operations.server import web_application  # noqa: E402

application = web_application()
