"""An S3 server on loopback, which notes each request and can be made to fail."""

import logging
import re
import threading
from contextlib import contextmanager
from unittest import mock

from moto.core import DEFAULT_ACCOUNT_ID
from moto.moto_server.werkzeug_app import create_backend_app
from moto.s3.models import s3_backends
from werkzeug import Request, Response
from werkzeug.serving import make_server

KEY_ID, SECRET = "dummy-key-id", "dummy-secret-key"


class Bucket:
    """`fault` is shown each request, and may answer it in the server's place."""

    def __init__(self):
        self.backend, self.app = s3_backends[DEFAULT_ACCOUNT_ID]["aws"], create_backend_app("s3")
        self.empty()

    def empty(self):
        self.backend.reset()
        self.backend.create_bucket("shop", "us-east-1")
        self.requests, self.fault = [], lambda request: None

    def put(self, key, content):
        self.backend.put_object("shop", key, content.encode() if type(content) is str else content)

    def downloads(self):
        """The keys that were asked for since the last call."""
        asked, self.requests = self.requests, []
        return [m[1] for each in asked if (m := re.fullmatch("GET /shop/(.+)", each))]

    def __call__(self, environ, start_response):
        request = Request(environ, populate_request=False)
        self.requests.append(f"{request.method} {request.path}")
        return (self.fault(request) or self.app)(environ, start_response)


def refusal(status, code):
    """As S3's own, it quotes the key."""
    text = f"<Error><Code>{code}</Code><Message>Not for {KEY_ID}</Message></Error>"
    return Response(text, status, content_type="application/xml")


@contextmanager
def bucket_on_loopback():
    """With these variables, no client looks for a real host, a metadata address or real keys."""
    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
    server = make_server("127.0.0.1", 0, bucket := Bucket(), threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    environment = {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SESSION_TOKEN": "",
        **dict.fromkeys(("AWS_REGION", "AWS_DEFAULT_REGION"), "us-east-1"),
        **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), "/dev/null"),
        **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
        **dict.fromkeys(
            ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"), f"http://127.0.0.1:{server.port}"
        ),
    }
    try:
        with mock.patch.dict("os.environ", environment):
            yield bucket
    finally:
        server.shutdown()
        server.server_close()
