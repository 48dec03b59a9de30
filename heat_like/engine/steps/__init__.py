"""What a run does for each resource. Steps are generators, which the scheduler resumes."""
