"""Walks the values of HOT and CloudFormation, and has each call that the new version lacks put another way."""

from contextlib import suppress
from typing import Any

from heat_like.template.cfn.functions import NO_VALUE
from heat_like.template.evaluator.conditions import If
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem
from heat_like.template.upgrade.call import NOTHING, Call, Names
from heat_like.template.upgrade.context import NoEquivalent, Upgrade
from heat_like.template.upgrade.equivalents import EQUIVALENTS
from heat_like.template.upgrade.traced import traced, untraced
from heat_like.template.versioning.lacking import looks_like_call
from heat_like.template.versioning.lineage import label

_HINTS = {
    "Fn::ImportValue": "Take the value from a parameter.",
    "Fn::Cidr": "Write the blocks out, or take them from a parameter.",
    "Fn::MemberListToMap": "Take the map from a parameter of type json.",
    "Fn::ToJsonString": "str_replace writes a map or a list as JSON too, but with other spacing.",
}
_GROUPS = ("::ResourceGroup", "::ResourceChain")
_GROUP_ATTRIBUTES = ("refs", "attributes", "removed_rsrc_list", "resource.")


class Calls:
    def __init__(self, upgrade: Upgrade, names: Names) -> None:
        self._upgrade, self._names = upgrade, names
        old, new = type(upgrade.template), upgrade.target
        # By whether they are for conditions.
        self._old = {False: old.all_functions(), True: old.condition_functions}
        self._new = {False: new.all_functions(), True: new.condition_functions}

    def value(self, snippet: Any, where: Where, in_condition: bool = False) -> Any:
        return None if (value := self._convert(snippet, where, in_condition)) is NOTHING else value

    def _convert(self, snippet: Any, where: Where, in_condition: bool) -> Any:
        if isinstance(snippet, dict) and len(snippet) == 1 and (name := next(iter(snippet))) in self._old[in_condition]:
            try:
                return traced(self._call(name, snippet[name], where.at(name), in_condition), where.path)
            except NoEquivalent as error:
                self._upgrade.refuse(error, where.at(name))
                return snippet
        if isinstance(snippet, list):
            items = (self._convert(item, where.at(index), in_condition) for index, item in enumerate(snippet))
            snippet = [item for item in items if item is not NOTHING]
        elif isinstance(snippet, dict):
            pairs = ((key, self._convert(item, where.at(key), in_condition)) for key, item in snippet.items())
            snippet = self._as_data({key: item for key, item in pairs if item is not NOTHING}, where)
        return traced(snippet, where.path)

    def _as_data(self, data: dict[str, Any], where: Where) -> Any:
        """A map that was data must not become a call."""
        known, upgrade = self._new[False], self._upgrade
        if len(data) != 1 or not ((name := next(iter(data))) in known or name in known.refused):
            return data
        if name in self._old[False].refused and name in known.refused:
            return data
        if looks_like_call(name, untraced(data[name]), upgrade.target, where):
            hint = "If it is meant as one, change the version yourself. Else make it a json parameter's default."
        elif "map_replace" in known:
            return {"map_replace": [{"key": data[name]}, {"keys": {"key": name}}]}
        else:
            hint = "Make it the default of a json parameter, where nothing is a call."
        message = f"this is plain data, but {label(upgrade.target)} would take it for a call of {name}"
        upgrade.report.error(Problem(message, where.at(name), hint=hint, on_key=True))
        return data

    def _call(self, name: str, snippet: Any, where: Where, in_condition: bool) -> Any:
        function, available = self._old[in_condition][name], self._new[in_condition]
        if name == "Ref" and snippet == NO_VALUE and self._upgrade.changes_language:
            return NOTHING
        if issubclass(function, If) and isinstance(snippet, list):
            arguments = [self._convert(item, where.at(at), in_condition or not at) for at, item in enumerate(snippet)]
        else:
            arguments = self._convert(snippet, where, in_condition)
        if name in available and not self._upgrade.changes_language:
            if name == "get_attr":
                self._warn_of_group_path(snippet, where)
            return {name: arguments}
        call = Call(name, function, snippet, arguments, where, available, self._upgrade, self._names)
        if name in available:  # HOT's first version has CloudFormation's functions too, but its own are preferred
            with suppress(NoEquivalent):
                return _equivalent(call)
            return {name: arguments}
        return _equivalent(call)

    def _warn_of_group_path(self, arguments: Any, where: Where) -> None:
        """Heat's first version picks from the group's answer, and later ones from that of each member."""
        if self._upgrade.template.version != "2013-05-23" or not isinstance(arguments, list) or len(arguments) < 3:
            return
        resource = self._names.resources.get(str(arguments[0]), {})
        if str(resource.get("type")).endswith(_GROUPS) and not str(arguments[1]).startswith(_GROUP_ATTRIBUTES):
            message = "Heat now follows this path in each member of the group, not in the list of their attributes"
            self._upgrade.warn(message, where, "This engine does so in every version.")


def _equivalent(call: Call) -> Any:
    if call.name not in EQUIVALENTS:
        raise NoEquivalent(call.name, _HINTS.get(call.name, ""))
    return EQUIVALENTS[call.name](call)
