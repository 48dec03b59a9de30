"""The CloudFormation language."""
