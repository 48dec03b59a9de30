"""What evaluating a template may cost, and how that is measured."""
