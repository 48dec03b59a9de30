"""What every engine and worker has: threads for its work, and a presence by which others know that it lives."""
