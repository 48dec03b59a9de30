"""For plug-ins that add a template version or a function."""

from heat_like.template.evaluator.function import BadValue, Function
from heat_like.template.hot.versions import Hot20210416
from heat_like.template.template import Template

__all__ = ["BadValue", "Function", "Hot20210416", "Template"]
