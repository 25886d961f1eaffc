"""What a run would ask of an H100 and of its host, counted without one."""
