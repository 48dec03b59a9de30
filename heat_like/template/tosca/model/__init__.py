"""What a topology holds: its inputs, its nodes, their relationships and their instances."""
