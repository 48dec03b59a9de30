heat_template_version: 2021-04-16

parameters:
  stack: {type: string}
  flavor: {type: string}
  base: {type: string}

resources:
  lower:
    type: Chaos::Object
    properties:
      stack: {get_param: stack}
      slot: lower
      image: {get_param: flavor}
      uses: {get_param: base}
  upper:
    type: Chaos::Object
    properties:
      stack: {get_param: stack}
      slot: upper
      uses: {get_resource: lower}

outputs:
  upper: {value: {get_resource: upper}}
