"""The types of AWS, on boto3."""
