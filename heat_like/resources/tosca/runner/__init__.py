"""What runs in the warm process. It needs only the standard library and Ansible, perhaps of another Python."""
