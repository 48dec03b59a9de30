tosca_definitions_version: tosca_simple_yaml_1_3

description: Writes a page into a temporary folder, and removes both again.

node_types:
  example.Folder:
    derived_from: tosca.nodes.Root
    attributes:
      path: {type: string}
    interfaces:
      Standard:
        operations:
          create:
            implementation: make-folder.sh
            outputs: {path: [SELF, path]}
          delete:
            implementation: remove-folder.sh
            inputs: {path: {get_attribute: [SELF, path]}}

topology_template:
  inputs:
    greeting:
      type: string
      default: Hello, world!
      constraints: [{max_length: 80}]

  node_templates:
    folder:
      type: example.Folder
    page:
      type: tosca.nodes.Root
      requirements: [{dependency: folder}]
      interfaces:
        Standard:
          inputs:
            file: {concat: [{get_attribute: [folder, path]}, /index.txt]}
          operations:
            create:
              implementation: write-page.sh
              inputs: {text: {get_input: greeting}}
            delete: remove-page.sh

  outputs:
    page:
      description: The file that was written.
      value: {concat: [{get_attribute: [folder, path]}, /index.txt]}
