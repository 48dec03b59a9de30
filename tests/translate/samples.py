from tests.support import tosca

SOFTWARE = tosca("""
    topology_template:
      inputs:
        greeting: {type: string, default: "hello {{ there }}"}
      node_templates:
        box: {type: Compute, capabilities: {os: {properties: {type: linux, distribution: Debian}}}}
        app:
          type: SoftwareComponent
          requirements: [host: box]
          interfaces:
            Standard:
              create:
                implementation: {primary: make.sh, dependencies: [suffix.txt]}
                inputs: {text: {get_input: greeting}, count: 3}
              configure:
                implementation: tasks.yaml
                inputs: {text: {get_operation_output: [SELF, Standard, create, made]}}
              delete: make.sh
      outputs:
        result: {value: {get_operation_output: [app, Standard, configure, loud]}}
""")
SOFTWARE_FILES = {
    "make.sh": '#!/bin/sh\nmade="$text $count $(cat suffix.txt)"\n',
    "suffix.txt": "it's\x07",
    "tasks.yaml": "- set_fact: {loud: '{{ text | upper }}'}\n",
}
