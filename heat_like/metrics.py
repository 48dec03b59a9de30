"""What a process counts and times. Nothing is kept, and prometheus_client is not imported, unless it is exposed."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

_BUCKETS = (0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300, 1800)
# A gauge's name, its meaning, its label, and its value for each value of the label.
Reading = tuple[str, str, str, dict[str, int]]


class Measure:
    """A name that ends in `_seconds` is a histogram, and any other a counter."""

    all: list["Measure"] = []

    def __init__(self, name: str, meaning: str, *labels: str) -> None:
        self._definition, self._metric = (f"heat_like_{name}", meaning, labels), None
        self._is_histogram = name.endswith("_seconds")
        self.all.append(self)

    def record(self, *labels: str, amount: float = 1) -> None:
        metric: Any = self._metric
        if metric is not None:
            series = metric.labels(*labels) if labels else metric
            (series.observe if self._is_histogram else series.inc)(amount)

    def register(self) -> None:
        import prometheus_client

        kind: Any = prometheus_client.Histogram if self._is_histogram else prometheus_client.Counter
        self._metric = kind(*self._definition, **({"buckets": _BUCKETS} if self._is_histogram else {}))


HTTP_REQUESTS = Measure("http_request_seconds", "Requests to the REST API.", "method", "route", "status")
RPC_CALLS = Measure("rpc_call_seconds", "Calls that this process has answered.", "method", "result")
OPERATIONS = Measure("operations", "Operations on root stacks that have ended.", "action", "status")
TAKEOVERS = Measure("takeovers", "Stacks taken over from an engine that was lost.")
STEPS = Measure("step_seconds", "Steps that a worker has ended, from their intent on.", "action", "status")
RELEASED_STEPS = Measure("released_steps", "Steps taken from a worker that was lost.")
STRAYS = Measure("strays", "Attempts to delete what an unanswered create had made.", "status")
STORE_FAILURES = Measure("database_failures", "Transactions that the database has failed.")


def expose(host: str, port: int, read_gauges: Callable[[], Iterable[Reading]]) -> None:
    """Serve the metrics over HTTP until the process ends."""
    import prometheus_client
    from prometheus_client.core import GaugeMetricFamily
    from prometheus_client.registry import Collector

    class Gauges(Collector):
        def collect(self) -> Iterator[GaugeMetricFamily]:
            for name, meaning, label, values in read_gauges():
                family = GaugeMetricFamily(f"heat_like_{name}", meaning, labels=[label] if label else [])
                for key, value in values.items():
                    family.add_metric([key] if label else [], value)
                yield family

    prometheus_client.start_http_server(port, host)
    prometheus_client.REGISTRY.register(Gauges())
    for measure in Measure.all:
        measure.register()
