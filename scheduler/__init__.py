"""The beat schedule, and the tasks that it wakes."""
