"""What people touch: the CLI, import, the report, private services and the demo."""
