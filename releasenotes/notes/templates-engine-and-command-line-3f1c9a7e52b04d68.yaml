---
features:
  - |
    Every template version of Heat 27 runs, and so does today's CloudFormation
    syntax: short tags, ``Fn::Sub``, ``Fn::Cidr``, exports and imports, rules
    and ``AWS::LanguageExtensions``.
  - |
    ``heat-like stack`` creates, updates, rolls back, cancels and deletes stacks
    on an embedded SQLite store. ``heat-like stack continue`` finishes an
    operation whose process was killed.
  - |
    ``heat-like validate`` and ``heat-like resolve`` check and evaluate
    templates with no database.
  - |
    Plug-ins add template versions, functions, resource types and constraints
    by entry point.
