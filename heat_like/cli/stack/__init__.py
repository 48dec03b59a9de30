"""`heat-like stack`: the commands of `openstack stack`, and ours beside them."""
