"""A client of the cluster's REST API."""

import json
import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

from tools.chaos.evidence import ABSENT, DELETED, Answer, History, Request, View
from tools.chaos.verdict import Finding, Kind

LOG = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 30
_SOURCE = {
    "template": Path(__file__).with_name("stack.yaml").read_text(),
    "files": {"pair.yaml": Path(__file__).with_name("pair.yaml").read_text()},
    "disable_rollback": False,
}


class NoAnswer(Exception):
    """The API could not tell; ask again."""


class Api:
    def __init__(self, port: Callable[[], int]) -> None:
        self._port = port
        self.findings: list[Finding] = []

    def send(self, history: History, request: Request) -> None:
        """Add the request to the history, with its answer."""
        history.requests.append(request)
        parameters = {"request": request.serial, "stack": history.name, "flaw": request.flaw, **asdict(request.shape)}
        body, path = _SOURCE | {"parameters": parameters}, f"/{history.name}/{history.id}"
        # A message that the broker delivers twice is refused the second time, and that answer may come first.
        try:
            if request.action == "CREATE":
                created = self._call(history, "POST", "", body | {"stack_name": history.name}, unclear=409)
                history.id = created["stack"]["id"]
            elif request.action == "UPDATE":
                self._call(history, "PUT", path, body)
            else:
                self._call(history, "DELETE", path, unclear=404)
            request.answer = Answer.ACCEPTED
        except NoAnswer:
            request.answer = Answer.UNKNOWN
        LOG.info("%s: %s %s", history.name, request, request.shape)

    def status(self, history: History) -> str:
        stacks = self._call(history, "GET", f"?name={history.name}&show_deleted=true")["stacks"]
        if not stacks:
            return ABSENT
        history.id = history.id or stacks[0]["id"]
        if [stack["id"] for stack in stacks] != [history.id]:
            self.findings.append(Finding(Kind.BAD_ANSWER, history.name, "one create has made two stacks"))
        return str(stacks[0]["stack_status"])

    def view(self, history: History) -> View:
        if (status := self.status(history)) in (ABSENT, DELETED):
            return View(status)
        path = f"/{history.name}/{history.id}"
        stack = self._call(history, "GET", f"{path}?resolve_outputs=false")["stack"]
        resources = self._call(history, "GET", f"{path}/resources?nested_depth=2", unclear=404)["resources"]
        ids = [each["physical_resource_id"] for each in resources if each["resource_type"] == "Chaos::Object"]
        serial = stack["parameters"].get("request", "")
        return View(stack["stack_status"], stack["stack_status_reason"], serial, sorted(filter(None, ids)))

    def _call(self, history: History, method: str, path: str, body: Any = None, unclear: int | None = None) -> Any:
        """Any status but a success, 503 and `unclear` is a finding."""
        path, content = f"/v1/{history.project}/stacks{path}", body and json.dumps(body).encode()
        try:
            with closing(HTTPConnection("127.0.0.1", self._port(), _TIMEOUT_SECONDS)) as connection:
                connection.request(method, path, content, {"Content-Type": "application/json"})
                response = connection.getresponse()
                text = response.read().decode()
        except (OSError, HTTPException) as error:
            LOG.info("%s %s: %r", method, path, error)
            raise NoAnswer from error
        if response.status // 100 == 2:
            return json.loads(text) if "json" in response.getheader("Content-Type", "") and text else None
        LOG.info("%s %s: %s %s", method, path, response.status, text)
        if response.status not in (503, unclear):
            self.findings.append(Finding(Kind.BAD_ANSWER, f"{method} {path}", f"{response.status} {text}"))
        raise NoAnswer
