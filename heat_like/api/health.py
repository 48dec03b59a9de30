"""The health check, for load balancers."""

import logging

from falcon import Request, Response

from heat_like.errors import HeatLikeError
from heat_like.rpc.client import Client

LOG = logging.getLogger(__name__)


class HealthCheck:
    def __init__(self, client: Client) -> None:
        self._client = client

    def on_get(self, request: Request, response: Response) -> None:
        try:
            self._client.list_stacks({"limit": 1})  # it reads the store, and finds nothing: the client has no project
        except HeatLikeError as error:
            LOG.error("the health check failed: %s", error.message)
            raise HeatLikeError("the engine or its store does not answer", "Unavailable") from None
        response.media = {"status": "ok"}

    on_head = on_get
