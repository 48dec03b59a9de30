- id: heat-like-validate
  name: heat-like validate
  description: Checks Heat, CloudFormation and TOSCA templates and Heat's environments, and skips all other files.
  entry: heat-like validate --changed
  language: python
  files: \.(ya?ml|json|template|csar)$
  # Jinja's sources are no YAML yet.
  exclude: \.j2\.
  # One process, so that a nested template is seen together with its parents.
  require_serial: true
