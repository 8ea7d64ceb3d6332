import django

django.setup()

from operations.serving.server import web_application  # noqa: E402

application = web_application()
