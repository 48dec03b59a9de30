"""Turns normative TOSCA into the resources of one provider, to deploy them or to export them."""
