"""Files, YAML, threads, processes and progress. Nothing here knows of images."""
