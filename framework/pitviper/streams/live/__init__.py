"""Running a detector on cameras: always on the newest frames, and through their faults."""
