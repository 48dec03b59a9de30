"""What runs on instances: operations, and the workflows and triggers that call them."""
