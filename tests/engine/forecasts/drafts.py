"""Random templates that change a little at a time. Each draft is a map of parts, of which a change redraws a few."""

import json

from tests.support import aws, hot, tosca

SECRETS = ("first-secret", "second-secret")
NAMES = "abcde"
FILES = {
    "inner.yaml": hot("""
        parameters: {uses: &text {type: string, default: ''}, image: *text, label: *text}
        conditions: {is_y: {equals: [{get_param: image}, y]}}
        resources:
          thing: {type: Test::Thing, properties: {uses: {get_param: uses}, label: {get_param: label}}}
          extra: {type: Test::Thing, condition: is_y}
          row:
            type: OS::Heat::ResourceGroup
            properties: {count: {if: [is_y, 2, 1]}, resource_def: {type: Test::Thing}}
        outputs: {OS::stack_id: {value: {get_resource: thing}}, label: {value: {get_attr: [thing, label]}}}
    """),
    "inner.template": aws("""
        Parameters: {uses: &text {Type: String, Default: ''}, image: *text, label: *text}
        Conditions: {IsY: {Fn::Equals: [{Ref: image}, y]}}
        Resources:
          thing: {Type: Test::Thing, Properties: {uses: {Ref: uses}, image: {Ref: image}, label: {Ref: label}}}
          kept: {Type: Test::Thing, Condition: IsY, DeletionPolicy: Retain}
        Outputs: {label: {Value: {Ref: label}}}
    """),
    "nodes.yaml": tosca("""
        node_types: {Part: {derived_from: tosca.nodes.Root, properties: {say: {type: string}}}}
        topology_template:
          inputs: {uses: &text {type: string, default: ''}, image: *text, label: *text}
          node_templates:
            base: {type: Part, properties: {say: {get_input: image}}}
            top: {type: Part, properties: {say: {get_input: label}}, requirements: [{dependency: base}]}
          outputs: {label: {value: {get_attribute: [top, say]}}}
    """),
    "op.sh": "made=$say",
}
TEMPLATES = [name for name in FILES if name != "op.sh"]
# By kind of part: the attribute that gives its label.
LABELS = {"thing": ["label"], "disk": ["label"], "value": ["value"], "nested": ["label"]}


class Draft:
    """A part reads only those whose letters come earlier, and of those the key `read`.

    `names` has what each part is called in the template.
    """

    provider, read = None, "label"

    def __init__(self, dice):
        self.dice, self.parts, self.secret = dice, {}, SECRETS[0]
        self.names = {letter: letter for letter in NAMES}
        self.edition = 0
        self.change(NAMES)

    def change(self, letters=None):
        dice = self.dice
        for letter in letters or dice.sample(NAMES, dice.randint(1, 2)):
            fresh, old = self.draw(letter), self.parts.get(letter)
            if dice.random() > 0.85:
                self.parts.pop(letter, None)
            elif old and dice.random() < 0.7:
                self.parts[letter] = old | {key: fresh[key] for key in dice.sample(list(fresh), 2)}
            else:
                self.parts[letter] = fresh
        # What others read changes most, since that is what leaves values unknown.
        for part in self.parts.values():
            if part[self.read] in ("x", "y") and dice.random() < 0.3:
                part[self.read] = "x" if part[self.read] == "y" else "y"
        self.secret = SECRETS[dice.random() > 0.8]
        self.edition += dice.random() > 0.85

    def source(self):
        """A new edition changes nothing but the text of the nested templates."""
        files = FILES | {name: f"{FILES[name]}\n# {self.edition}" for name in TEMPLATES}
        source = {"template": json.dumps(self.template()), "files": files, "parameters": {"secret": self.secret}}
        return source | ({"provider": self.provider} if self.provider else {})

    def earlier(self, letter):
        return self.dice.choice([None, *NAMES[: NAMES.index(letter)]])


def rolling(part):
    return {"min_in_service": part["in_service"]}


class Hot(Draft):
    kinds = ("thing", "disk", "disk", "value", "nested", "group", "group", "fleet", "chain", "included")
    label_of = {**LABELS, "included": ["outputs", "label"]}

    def draw(self, letter):
        dice = self.dice
        labelled = [one for one, part in self.parts.items() if one < letter and part["kind"] in self.label_of]
        source = dice.choice(labelled) if labelled else None
        return {
            "kind": dice.choice(self.kinds if labelled else (*self.label_of, "group")),
            "file": dice.choice(TEMPLATES),
            "member": dice.choice(["Test::Thing", *TEMPLATES]),
            "uses": self.earlier(letter),
            "image": dice.choice(["x", "y", source, source]),
            "label": dice.choice(["x", "y", "secret", source]),
            "count": dice.choice([0, 1, 2, source, source]),
            "policy": dice.choice(["Delete", "Delete", "Retain"]),
            "metadata": dice.choice([{}, {"k": [1]}, {"k": [1, 2]}]),
            "replace_policy": dice.choice(["Delete", "Delete", "Retain"]),
            "rolls": dice.random() > 0.6,
            "in_service": dice.choice([0, 2]),
            "is_on": dice.random() < 0.85,
            "fail": dice.random() > 0.93,
        }

    def template(self):
        resources = {
            self.names[letter]: dict(zip(("type", "properties"), self.resource(part), strict=True))
            | {"deletion_policy": part["policy"], "metadata": part["metadata"], "condition": f"Is{part['is_on']}"}
            | (
                {"update_policy": {"rolling_update": rolling(part)}}
                if part["kind"] == "group" and part["rolls"]
                else {}
            )
            for letter, part in self.parts.items()
        }
        return {
            "heat_template_version": "wallaby",
            "parameters": {"secret": {"type": "string", "hidden": True}},
            "conditions": {"IsTrue": True, "IsFalse": False},
            "resources": resources,
            "outputs": {letter: {"value": [self.reference(letter), self.text(letter)]} for letter in self.parts}
            | {f"{letter}_label": {"value": self.text(letter)} for letter in self.parts},
        }

    def resource(self, part):
        given = {
            "uses": self.reference(part["uses"]),
            "image": self.text(part["image"]),
            "label": self.text(part["label"]),
        }
        count = part["count"] if isinstance(part["count"], int) else self.number(part["count"])
        member = {"type": part["member"], "properties": given}
        return {
            "thing": ("Test::Thing", given | {"fail": part["fail"]}),
            "disk": ("Test::Disk", given | {"fail": part["fail"]}),
            "value": ("OS::Heat::Value", {"value": given["label"]}),
            "nested": (part["file"], given),
            "group": ("OS::Heat::ResourceGroup", {"count": count, "resource_def": member}),
            "fleet": (
                "OS::Heat::AutoScalingGroup",
                {"min_size": 0, "max_size": 3, "desired_capacity": count, "resource": member}
                | {"rolling_updates": rolling(part)},
            ),
            "chain": (
                "OS::Heat::ResourceChain",
                {"resources": [part["member"], part["file"]][: 2 * part["rolls"]], "resource_properties": given},
            ),
            "included": self.included(part["file"], given),
        }[part["kind"]]

    def has(self, letter):
        return letter in self.parts and self.parts[letter]["is_on"]

    def included(self, file, given):
        return "OS::Heat::Stack", {"template": FILES[file], "parameters": given}

    def reference(self, letter):
        return {"get_resource": self.names[letter]} if self.has(letter) else ""

    def attribute(self, letter, path):
        return {"get_attr": [self.names[letter], *path]}

    def text(self, word):
        if word == "secret":
            return self.parameter()
        if path := self.has(word) and self.label_of.get(self.parts[word]["kind"]):
            return self.attribute(word, path)
        return word if word in ("x", "y") else "x"

    def parameter(self):
        return {"get_param": "secret"}

    def number(self, letter):
        """One for x, and two for anything else."""
        return {"yaql": {"expression": "switch($.data = 'x' => 1, true => 2)", "data": self.text(letter)}}


class CloudFormation(Hot):
    label_of = {**LABELS, "included": ["Outputs.label"]}

    def template(self):
        hot_form = super().template()
        keys = {"type": "Type", "properties": "Properties", "deletion_policy": "DeletionPolicy", "metadata": "Metadata"}
        keys["condition"] = "Condition"
        policies = {self.names[letter]: part["replace_policy"] for letter, part in self.parts.items()}
        return {
            "AWSTemplateFormatVersion": "2010-09-09",
            "Parameters": {"secret": {"Type": "String", "NoEcho": True}},
            "Conditions": {"IsTrue": {"Fn::Equals": [1, 1]}, "IsFalse": {"Fn::Equals": [1, 2]}},
            "Resources": {
                name: {keys[key]: value for key, value in resource.items() if key in keys}
                | {"UpdateReplacePolicy": policies[name]}
                for name, resource in hot_form["resources"].items()
            },
            "Outputs": {name: {"Value": output["value"]} for name, output in hot_form["outputs"].items()},
        }

    def included(self, file, given):
        return "AWS::CloudFormation::Stack", {"TemplateURL": file, "Parameters": given}

    def reference(self, letter):
        return {"Ref": self.names[letter]} if self.has(letter) else ""

    def attribute(self, letter, path):
        return {"Fn::GetAtt": [self.names[letter], *path]}

    def parameter(self):
        return {"Ref": "secret"}

    def number(self, letter):
        return {"Fn::Select": [0, [1, self.text(letter)]]}


class Tosca(Draft):
    """Few nodes have an operation, since each is a process."""

    share_with_operations, read = 0.15, "note"

    def draw(self, letter):
        dice = self.dice
        return {
            "say": dice.choice(["x", "y", "secret"]),
            "note": dice.choice(["x", "y"]),
            "needs": self.earlier(letter),
            "reads": self.earlier(letter),
            "count": dice.choice([1, 1, 2]),
            "runs": dice.random() > 1 - self.share_with_operations,
        }

    def template(self):
        optional = {"type": "string", "required": False}
        kind = {
            "derived_from": "tosca.nodes.Root",
            "properties": {"say": optional},
            "attributes": {"note": {"type": "string"}, "made": {"type": "string"}},
            "capabilities": {"scalable": "Scalable"},
        }
        outputs = {letter: {"value": {"get_attribute": [self.names[letter], "note"]}} for letter in self.parts}
        return {
            "tosca_definitions_version": "tosca_simple_yaml_1_3",
            "node_types": {"Part": kind},
            "topology_template": {
                "inputs": {"secret": {"type": "string", "metadata": {"hidden": "true"}}},
                "node_templates": {self.names[letter]: self.node(part) for letter, part in self.parts.items()},
                "outputs": outputs,
            },
        }

    def node(self, part):
        say = {"get_input": "secret"} if part["say"] == "secret" else part["say"]
        is_read = part["reads"] in self.parts and self.parts[part["reads"]]["count"] == 1
        note = {"get_attribute": [self.names[part["reads"]], "note"]} if is_read else part["note"]
        operation = {"implementation": "op.sh", "inputs": {"say": say}}
        node = {
            "type": "Part",
            "properties": {"say": say},
            "attributes": {"note": note},
            "capabilities": {"scalable": {"properties": {"default_instances": part["count"]}}},
        }
        if part["runs"]:
            node["interfaces"] = {
                "Standard": {"create": operation | {"outputs": {"made": ["SELF", "note"]}}, "delete": operation}
            }
        if part["needs"] in self.parts:
            link = {"type": "DependsOn", "interfaces": {"Configure": {"add_target": operation} if part["runs"] else {}}}
            node["requirements"] = [{"dependency": {"node": self.names[part["needs"]], "relationship": link}}]
        return node


class Translated(Tosca):
    """Without a server, operations are all that it has, and they run here."""

    provider, share_with_operations = "openstack", 0.8
