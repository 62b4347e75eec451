"""What every stage shares: array idioms, threads, progress, safe printing and safe writing."""
