"""One orchestration service for Heat (HOT) and CloudFormation templates."""
