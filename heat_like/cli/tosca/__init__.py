"""`heat-like tosca`: the commands of xOpera."""
