"""After the faults: waits for quiet and judges, then deletes every stack and judges again."""

import contextlib
import time

from tools.chaos.api import Api, NoAnswer
from tools.chaos.cloud import Cloud
from tools.chaos.evidence import ABSENT, DELETED, Answer, History, Request
from tools.chaos.verdict import Finding, Kind, judge

_POLL_SECONDS = 1.0


class Audit:
    """All must be well for `calm` seconds on end, since a late call can still make a stray."""

    def __init__(self, api: Api, cloud: Cloud, histories: list[History], calm: float, patience: float) -> None:
        self._api, self._cloud, self._histories, self._calm, self._patience = api, cloud, histories, calm, patience

    def await_quiet(self) -> list[Finding]:
        """What is still wrong when patience ends. It only reads, so that no request sets a stuck stack going."""
        findings = [Finding(Kind.BAD_ANSWER, "the API", "it gave no full answer after the faults had ended")]
        deadline, clean_since = time.monotonic() + self._patience, None
        while (now := time.monotonic()) < deadline:
            with contextlib.suppress(NoAnswer):
                stacks = [(history, self._api.view(history)) for history in self._histories]
                findings = judge(stacks, self._cloud.ledger.living())
                clean_since = None if findings else clean_since or now
                if clean_since and now - clean_since >= self._calm and self._cloud.is_idle:
                    break
            time.sleep(_POLL_SECONDS)
        return findings

    def delete_all(self) -> list[Finding]:
        """With every stack gone, whatever the cloud still holds is an orphan."""
        left, deadline = list(self._histories), time.monotonic() + self._patience
        while (left := [history for history in left if not self._delete(history)]) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return [Finding(Kind.STUCK, history.name, "no delete was accepted") for history in left] + self.await_quiet()

    def _delete(self, history: History) -> bool:
        try:
            if self._api.status(history) in (ABSENT, DELETED):
                return True
        except NoAnswer:
            return False
        self._api.send(history, request := Request(f"{history.name}.last", "DELETE"))
        return request.answer is Answer.ACCEPTED
