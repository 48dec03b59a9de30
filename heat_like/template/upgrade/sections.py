"""The data of a HOT or CloudFormation template in a newer version."""

from typing import Any

from heat_like.template.cfn import for_each
from heat_like.template.loading.source import Where
from heat_like.template.problems import Problem
from heat_like.template.scope import Scope
from heat_like.template.upgrade.call import Names
from heat_like.template.upgrade.calls import Calls
from heat_like.template.upgrade.context import NoEquivalent, Upgrade
from heat_like.template.upgrade.parameters import declaration
from heat_like.template.upgrade.supplied import with_supplied_parameters
from heat_like.template.upgrade.traced import traced

_MAPPINGS, _INTERFACE = "Mappings", "AWS::CloudFormation::Interface"
_HINTS = {
    "Rules": "A constraint of a parameter may do in place of a rule.",
    "CreationPolicy": "A wait condition can wait for the same signals.",
}
SECTIONS = [f"{part}_section" for part in ("description", "parameters", "conditions", "resources", "outputs")]


def upgraded_data(upgrade: Upgrade, scope: Scope) -> dict[str, Any]:
    """`scope` is one of the old template in which every parameter is unknown."""
    return _Sections(upgrade, _without_loops(upgrade, scope)).upgraded()


def _without_loops(upgrade: Upgrade, scope: Scope) -> dict[str, Any]:
    template, data = upgrade.template, dict(upgrade.template.data)
    if upgrade.changes_language and template.has_short_tags and for_each.PREFIX in template.text:
        for section in data.keys() & {
            template.conditions_section,
            template.resources_section,
            template.outputs_section,
        }:
            expander = for_each.Expander(scope, upgrade.report)
            with scope.budget:
                data[section] = expander.expand(data[section], template.top.at(section), {})
            if expander.incomplete:
                upgrade.refuse(NoEquivalent("Fn::ForEach over the value of a parameter"), template.top.at(section))
    return data


class _Sections:
    def __init__(self, upgrade: Upgrade, data: dict[str, Any]) -> None:
        self._upgrade, self._data = upgrade, data
        self._old, self._new = old, new = upgrade.template, upgrade.target
        resources, mappings = data.get(old.resources_section) or {}, data.get(_MAPPINGS) or {}
        taken, self._mapping_names = {*old.parameters, *resources}, {}
        for name in mappings:
            free = name
            while free in taken or (free != name and free in mappings):
                free += "Map"
            self._mapping_names[name] = free
            taken.add(free)
        by_parameter = {self._mapping_names[name]: mapping for name, mapping in mappings.items()}
        self._calls = Calls(upgrade, Names(old.parameters, resources, by_parameter, self._mapping_names))
        self._keys = {key: getattr(new.resource_keys, field) for field, key in vars(old.resource_keys).items()}
        self._keys[old.output_value_key] = new.output_value_key

    def upgraded(self) -> dict[str, Any]:
        old, upgrade, sections = self._old, self._upgrade, {}
        names = {getattr(old, section): getattr(self._new, section) for section in SECTIONS}
        for name, content in self._data.items():
            where, key = old.top.at(name), traced(names.get(name, name), (name,))
            if name in (old.conditions_section, old.resources_section, old.outputs_section) and content:
                if key not in self._new.sections:
                    upgrade.refuse(NoEquivalent(f"the section {name}", would_do="if"), where)
                    continue
                sections[key] = {one: self._entry(entry, where.at(one)) for one, entry in content.items()}
            elif key in self._new.sections and not (upgrade.changes_language and name == old.parameters_section):
                sections[key] = content
            elif name == old.version_key:
                sections[name] = content
            else:
                sections |= self._own_section(name, content, where)
        return upgrade.with_version(with_supplied_parameters(upgrade, sections))

    def _own_section(self, name: str, content: Any, where: Where) -> dict[str, Any]:
        """One that the new version has in another form, or not at all."""
        old = self._old
        if name == (old.parameters_section if old.parameters_section in self._data else _MAPPINGS):
            return {traced(self._new.parameters_section, where.path): self._parameters()}
        if name == "Metadata" and content:
            if content.keys() - {_INTERFACE}:
                self._upgrade.warn("the section Metadata is left out: HOT has none, and nothing reads it", where)
            groups = self._groups()
            return {traced("parameter_groups", where.path): groups} if groups else {}
        if content and name not in (_MAPPINGS, "Transform"):
            self._upgrade.refuse(NoEquivalent(f"the section {name}", _HINTS.get(name, "")), where)
        return {}

    def _parameters(self) -> dict[str, Any]:
        written, declared = self._data.get(self._old.parameters_section) or {}, {}
        labels = self._interface("ParameterLabels", dict)
        for name, parameter in self._old.parameters.items():
            declared[name] = declaration(parameter, written[name], self._upgrade)
            if label := _default_of(labels.get(name)):
                declared[name]["label"] = label
        if self._mapping_names:
            message = "each mapping becomes a json parameter, in which a missing key gives empty text, not an error"
            self._upgrade.warn(message, self._old.top.at(_MAPPINGS))
        for name, parameter_name in self._mapping_names.items():
            default = traced(self._data[_MAPPINGS][name] or {}, (_MAPPINGS, name))
            declared[traced(parameter_name, (_MAPPINGS, name))] = {"type": "json", "default": default}
        return declared

    def _interface(self, key: str, kind: type) -> Any:
        interface = (self._data.get("Metadata") or {}).get(_INTERFACE)
        found = interface.get(key) if isinstance(interface, dict) else None
        return found if isinstance(found, kind) else kind()

    def _groups(self) -> list[dict[str, Any]]:
        """HOT checks what AWS does not: that each name is a parameter's, and is in one group only."""
        groups, left = [], set(self._old.parameters)
        for index, group in enumerate(self._interface("ParameterGroups", list)):
            listed = group.get("Parameters") if isinstance(group, dict) else None
            if isinstance(listed, list) and (
                names := [name for name in dict.fromkeys(map(str, listed)) if name in left]
            ):
                left -= set(names)
                members = traced(names, ("Metadata", _INTERFACE, "ParameterGroups", index, "Parameters"))
                label = _default_of(group.get("Label"))
                groups.append(({"label": label} if label else {}) | {"parameters": members})
        return groups

    def _entry(self, entry: Any, where: Where) -> Any:
        old, keys, section = self._old, self._old.resource_keys, where.path[0]
        if section == old.conditions_section:
            return self._calls.value(entry, where, in_condition=True)
        is_resource, result = section == old.resources_section, {}
        evaluated = (keys.properties, keys.metadata, keys.update_policy, keys.deletion_policy, keys.external_id)
        for key, value in entry.items():
            at, new_key = where.at(key), self._keys.get(key, key)
            if key == keys.condition and self._new.conditions_section in self._new.sections:
                if old.conditions_section not in old.sections:
                    message = f"this condition is ignored in {old.version}, but would count in {self._new.version}"
                    hint = "Remove it, or change the version yourself."
                    self._upgrade.report.error(Problem(message, at, hint=hint, on_key=True))
                value = self._calls.value(value, at, in_condition=True)
            elif key in evaluated if is_resource else key == old.output_value_key:
                value = self._calls.value(value, at)
            if self._is_kept(entry, key, at):
                result[traced(new_key, at.path)] = value
        return result

    def _is_kept(self, entry: dict[str, Any], key: str, where: Where) -> bool:
        upgrade, keys, value = self._upgrade, self._old.resource_keys, entry[key]
        if where.path[0] != self._old.resources_section:
            if key == "Export" and upgrade.changes_language:
                upgrade.refuse(NoEquivalent("an export", "Pass the value to the stacks that import it."), where)
            return True
        if key == keys.deletion_policy and isinstance(value, str) and value not in self._new.deletion_policies:
            upgrade.refuse(NoEquivalent(f"the policy {value}"), where)
        if self._keys.get(key, key) in self._new.allowed_resource_keys:
            return True
        if key == "Version":
            upgrade.warn("Version is left out: HOT has none, and nothing reads it", where)
        elif key != keys.replace_policy:
            upgrade.refuse(NoEquivalent(key, _HINTS.get(key, ""), "if" if key == keys.condition else ""), where)
        elif value != entry.get(keys.deletion_policy, "Delete"):
            upgrade.refuse(NoEquivalent(f"an {key} that differs from the {keys.deletion_policy}"), where)
        return False


def _default_of(label: Any) -> str:
    return str(label.get("default") or "") if isinstance(label, dict) else ""
