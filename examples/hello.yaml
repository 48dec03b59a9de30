heat_template_version: 2021-04-16
description: A first stack. It needs no cloud and touches nothing.

parameters:
  name:
    type: string
    default: world
    description: Whom to greet.
  seats:
    type: number
    default: 3
    constraints:
      - range: {min: 1, max: 100}

resources:
  greeting:
    type: OS::Heat::Value
    properties:
      value:
        str_replace:
          template: Hello, $name!
          params: {$name: {get_param: name}}

  tickets:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: seats}
      resource_def:
        type: OS::Heat::RandomString
        properties: {length: 8}

outputs:
  greeting:
    description: A value that a resource holds.
    value: {get_attr: [greeting, value]}
  tickets:
    description: One random code for each seat.
    value: {get_attr: [tickets, value]}
