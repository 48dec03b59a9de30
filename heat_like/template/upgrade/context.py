"""What the parts of one upgrade share."""

from dataclasses import dataclass
from typing import Any

from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem, Report
from heat_like.template.template import Template
from heat_like.template.upgrade.traced import traced
from heat_like.template.versioning.lineage import Version, label, lineage


class NoEquivalent(Exception):
    """`would_do` names a function with which there would be one."""

    def __init__(self, what: str, hint: str = "", would_do: str = "") -> None:
        super().__init__(what)
        self.what, self.hint, self.would_do = what, hint, would_do


@dataclass
class Upgrade:
    """`spelling` is the new version as it is to be written."""

    template: Template
    target: Version
    spelling: str
    provider: str
    report: Report

    @property
    def changes_language(self) -> bool:
        return self.template.language != self.target.language

    def refuse(self, error: NoEquivalent, where: Where) -> None:
        versions = lineage(self.target.language) if error.would_do else []
        able = next((version for version in versions if error.would_do in version.functions), None)
        hint = f"There is one from {able.version} on." if able else error.hint
        self.report.error(
            Problem(f"{error.what} has no equivalent in {label(self.target)}", where, hint=hint, on_key=True)
        )

    def warn(self, message: str, where: Where, hint: str = "") -> None:
        self.report.warn(Problem(message, where, hint=hint, on_key=True))

    def with_version(self, sections: dict[str, Any]) -> dict[str, Any]:
        """The new version stands where the old one did, or first."""
        old, new = self.template.version_key, self.target.version_key
        if old not in sections:
            return {new: self.spelling} | sections
        return {
            traced(new, (old,)) if key == old else key: self.spelling if key == old else value
            for key, value in sections.items()
        }
