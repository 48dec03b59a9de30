"""Fetches what a request names by URL, from the hosts that the operator has listed."""

import json
from typing import Any

from heat_like.errors import HeatLikeError
from heat_like.rpc.client import StackSource
from heat_like.settings import Settings
from heat_like.template.problems import Report


def check_settings(settings: Settings) -> None:
    if settings.api.allowed_template_hosts:
        from heat_like.api.download import listed_hosts

        listed_hosts(settings.api)


def complete(source: StackSource, template_url: str | None, settings: Settings) -> StackSource:
    """The source with all that may be fetched for it. A template in the source wins over `template_url`."""
    if "template" in source:
        template_url = None
    if not settings.api.allowed_template_hosts:
        if template_url:
            message = "this server fetches no URLs ([api] allowed_template_hosts): send the template and its files"
            raise HeatLikeError(message, "NotSupported")
        return source
    from heat_like.api.download import Downloader
    from heat_like.plan.request.gathering import Gatherer

    downloader, files = Downloader(settings.api), dict(source.get("files", {}))
    completed: StackSource = {**source, "files": files}
    if template_url:
        completed["template_name"], completed["template"] = template_url, downloader.read(template_url)
    # The report is dropped: the engine finds the same faults, and knows which files a stack already has.
    gatherer = Gatherer(files, downloader.read_if_there, settings.limits, Report(), reads_local_files=False)
    if "template" in completed:
        gatherer.scan_template(completed.get("template_name", "template"), _as_text(completed["template"]))
    if environment := source.get("environment"):
        gatherer.scan_environment("environment", _as_text(environment))
    for name in source.get("environment_files", ()):
        gatherer.scan_environment(name, files.get(name, ""))
    gatherer.scan_pending()
    return completed


def _as_text(content: str | dict[str, Any]) -> str:
    return content if isinstance(content, str) else json.dumps(content)
