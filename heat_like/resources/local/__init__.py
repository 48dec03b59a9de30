"""Types that act on the machine where the worker runs."""
