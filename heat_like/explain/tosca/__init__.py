"""The paths, nodes and functions of TOSCA. They are imported only for a topology."""
