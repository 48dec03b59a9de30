"""Reads all that a create or an update sends to the engine."""

from heat_like.plan.request.inputs import StackSource
from heat_like.settings import Limits
from heat_like.sources.gather import Values, gather
from heat_like.sources.public_key import ssh_access
from heat_like.template.problems import Report


def stack_source(
    template: str | None,
    values: Values,
    limits: Limits,
    is_new: bool,
    key_path: str | None = None,
    host_parameter: str | None = None,
) -> StackSource:
    # An update need not name the provider again, so it looks for files wherever a provider's stack would.
    source = gather(template, values, limits, report := Report(), in_current_folder=not is_new)
    report.raise_errors()
    if values.provider:
        source["provider"] = values.provider
    if access := ssh_access(source, is_new, key_path, host_parameter):
        source["ssh_access"] = access
    return source
