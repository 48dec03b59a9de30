"""Stands between boto3 and the emulator, and spoils the calls that a test names."""

import http.client
import threading
from collections import Counter, defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

# The call is made, and its answer never comes.
UNANSWERED = "unanswered"


class Proxy(ThreadingHTTPServer):
    """`faults` has a list for an action, of UNANSWERED and of (status, code) to answer with in the emulator's place."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.url = urlsplit(upstream).netloc, f"http://127.0.0.1:{self.server_port}"
        self.faults, self.calls = defaultdict(list), Counter()


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        target = self.headers.get("X-Amz-Target", "").rpartition(".")[2]
        action = target or parse_qs(body.decode()).get("Action", [f"{self.command} {self.path}"])[0]
        self.server.calls[action] += 1
        fault = self.server.faults[action].pop(0) if self.server.faults[action] else None
        if fault not in (None, UNANSWERED):
            error = f"<Error><Code>{fault[1]}</Code><Message>So says the proxy.</Message></Error>"
            return self.answer(fault[0], [], f"<Response><Errors>{error}</Errors></Response>".encode())
        upstream = http.client.HTTPConnection(self.server.upstream, timeout=60)
        upstream.request(self.command, self.path, body, dict(self.headers) | {"Host": self.server.upstream})
        answer = upstream.getresponse()
        content = answer.read()
        upstream.close()
        # This read ends when the client gives up.
        return self.rfile.read(1) if fault else self.answer(answer.status, answer.getheaders(), content)

    do_GET = do_PUT = do_POST = do_DELETE = relay

    def answer(self, status, headers, content):
        self.send_response_only(status)
        for name, value in (dict(headers) | {"Content-Length": len(content), "Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)


@contextmanager
def proxy_to(upstream):
    with Proxy(upstream) as proxy:
        (thread := threading.Thread(target=proxy.serve_forever, args=[0.05])).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
            thread.join()
