"""Giving Django a request's body in the same way under gunicorn as under waitress."""

from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings

from intake import limits

LARGEST = (limits.FILE_MEGABYTES + limits.REQUEST_MEGABYTES) * limits.MEGABYTE
"""A little more than a file may be, so that the page itself can refuse one that is just over."""


def with_known_length(application: WSGIApplication) -> WSGIApplication:
    """Django reads no more than Content-Length, so it takes a chunked body to be empty."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ.get("CONTENT_LENGTH") or "HTTP_TRANSFER_ENCODING" not in environ:
            return within_the_limit(environ, start_response)
        # Only a form's files may be large. Of anything else, it is enough to read past the limit.
        holds_files = environ.get("CONTENT_TYPE", "").startswith("multipart/")
        most = LARGEST if holds_files else limits.REQUEST_MEGABYTES * limits.MEGABYTE
        with SpooledTemporaryFile(limits.MEGABYTE, dir=str(settings.DATA_DIR)) as body:
            while body.tell() <= most:
                piece = environ["wsgi.input"].read(limits.MEGABYTE)
                if not piece:
                    break
                body.write(piece)
            length = body.tell()
            body.seek(0)
            measured = environ | {"wsgi.input": body, "CONTENT_LENGTH": str(length)}
            return within_the_limit(measured, start_response)

    def within_the_limit(
        environ: WSGIEnvironment,
        start_response: StartResponse,
    ) -> Iterable[bytes]:
        if int(environ.get("CONTENT_LENGTH") or 0) <= LARGEST:
            return application(environ, start_response)
        start_response("413 Content Too Large", [("Content-Type", "text/plain")])
        return [b"The request is too large."]

    return serve
