"""The types of S3."""
