"""Logins to Kubernetes: a context of kubeconfig, or else the service account of the Pod that we run in."""

import re
from contextlib import suppress

from heat_like.resources.connector import Applicant, Connector, NoLogin
from heat_like.resources.contract import Login, StepFailed, TryAgain
from heat_like.resources.kubernetes.api import Refusal
from heat_like.resources.kubernetes.sessions import enter

_LASTING_CONFLICT = re.compile(r"already exists|Apply failed with|uid mismatch|UID in (the )?precondition")
# An apply answers a manifest that does not fit the kind's schema with status 500.
_BAD_MANIFEST = re.compile(r"failed to (create typed patch|convert new) object")
# Refusals that end once the controllers have caught up with a new namespace or quota.
_TOO_EARLY = re.compile(r'serviceaccount "default" not found|status unknown for quota')


class KubernetesConnector(Connector):
    title, extra, client_module = "Kubernetes", "kubernetes", "kubernetes"

    def log_in(self, applicant: Applicant) -> Login:
        self.require_client()
        stored = applicant.stored
        if stored and stored["context"] and not applicant.profile:
            with suppress(NoLogin):  # the current context may lead to the same cluster
                return enter(stored["context"], stored)[1]
        return enter(applicant.profile, stored)[1]

    def explain(self, error: Exception) -> Exception | None:
        from urllib3 import exceptions

        if isinstance(error, Refusal):
            if not is_passing(error):
                return StepFailed(error.words)
            may_have_acted = error.status >= 500 and error.method != "GET"
            return TryAgain(error.words, after=error.retry_after, may_have_acted=may_have_acted)
        if not isinstance(error, exceptions.HTTPError):
            return None
        words = f"cannot reach the API server: {re.sub(r'<[^<>]* at 0x[0-9a-f]+>[:,] ', '', str(error))}"
        is_lasting = isinstance(error, exceptions.SSLError | exceptions.LocationValueError) and "EOF" not in words
        return StepFailed(words) if is_lasting else TryAgain(words, may_have_acted=True)


def is_passing(refusal: Refusal) -> bool:
    if refusal.status >= 500:
        return not _BAD_MANIFEST.search(refusal.words)
    if refusal.status == 409:
        return not _LASTING_CONFLICT.search(refusal.words)
    return refusal.status in (408, 429) or bool(refusal.status == 403 and _TOO_EARLY.search(refusal.words))


CONNECTOR = KubernetesConnector()
