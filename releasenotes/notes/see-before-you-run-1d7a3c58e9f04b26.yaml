---
features:
  - |
    ``heat-like stack plan`` shows what an update would create, update, replace or delete, with old and new values.
    ``stack update`` asks on a terminal before it destroys anything, ``--no-replace`` refuses to, and
    ``stack resource rename`` lets a template rename a resource and keep its object.
  - |
    ``heat-like explain`` shows where a value came from, and ``stack failures list`` the innermost cause of a failure,
    each with its file and line.
  - |
    ``heat-like stack create --simulate`` runs a whole template with no cloud and no side effect, and prints the order of
    its steps and its outputs.
  - |
    ``heat-like template negotiate`` names the oldest version that a template needs, and ``template upgrade`` rewrites
    it for a later one, or from CloudFormation to HOT.
  - |
    ``heat-like validate`` writes JSON and SARIF, warns of unused parameters and needless ``depends_on``, and is a
    pre-commit hook. ``heat-like completion`` writes a shell's completion script.
  - |
    ``heat-like graph`` draws a template or a stack as SVG, DOT or Mermaid. ``serve`` and ``api`` have a read-only web
    page at ``/ui``.
  - |
    ``heat_like.load`` and ``heat_like.Client`` are a typed Python library. Plug-ins import from ``heat_like.plugin``.
