heat_template_version: 2021-04-16

parameters:
  request: {type: string, description: The serial of the request that gave these values.}
  stack: {type: string}
  label: {type: string, description: A change updates the base and the group's members in place.}
  image: {type: string, description: "A change replaces the base, and so all that uses it."}
  flavor: {type: string, description: A change replaces the nested stack's objects and the top.}
  size: {type: number}
  flaw: {type: string, description: "If set, the last resource fails with this message."}

resources:
  base:
    type: Chaos::Object
    properties:
      stack: {get_param: stack}
      slot: base
      label: {get_param: label}
      image: {get_param: image}
  pair:
    type: pair.yaml
    properties:
      stack: {get_param: stack}
      flavor: {get_param: flavor}
      base: {get_resource: base}
  group:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: size}
      resource_def:
        type: Chaos::Object
        properties:
          stack: {get_param: stack}
          slot: member-%index%
          label: {get_param: label}
          uses: {get_resource: base}
  top:
    type: Chaos::Object
    properties:
      stack: {get_param: stack}
      slot: top
      uses: {get_attr: [pair, upper]}
      flaw: {get_param: flaw}
