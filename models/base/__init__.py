"""What every other folder needs: errors, limits, safe files, JSON and YAML."""
