"""The steps of TOSCA stacks. Each instance of a node is a copy, and each of its operations an intent."""
