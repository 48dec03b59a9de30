"""A folder of Ansible callback plug-ins."""
