"""From recordings to tasks, and the check on what a task's two sides share."""
