"""The types of S3."""

from heat_like.resources.amazon.s3.buckets import Bucket, BucketPolicy

__all__ = ["Bucket", "BucketPolicy"]
