"""The types behind TOSCA nodes and their operations."""
