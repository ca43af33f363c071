class BenchmarkError(Exception):
    """Something that the person who runs the benchmark must put right."""
