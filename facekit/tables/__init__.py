"""Writing and reading tables: results, and labels."""
