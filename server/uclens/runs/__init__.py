"""What every run needs: its jobs, its frontend, the preflight, the payload, the writer and the report."""
