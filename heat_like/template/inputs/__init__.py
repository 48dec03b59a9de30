"""What a template is given from outside: parameters, environments, its parent resource and its cloud."""
