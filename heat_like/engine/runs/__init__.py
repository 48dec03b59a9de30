"""How the owner of a stack works on its goal: the lease, the scheduler, and the commits."""
