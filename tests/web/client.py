from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.harness import PATIENCE

JSON = {"Content-Type": "application/json"}


def ask(link, route="GET /api/view", body=None, headers=JSON, query=""):
    url, (method, path) = urlsplit(link), route.split()
    with closing(HTTPConnection(url.hostname, url.port, timeout=PATIENCE)) as connection:
        connection.request(method, f"{path}?{url.query}{query}", body, headers)
        reply = connection.getresponse()
        reply.body = reply.read()
    return reply
