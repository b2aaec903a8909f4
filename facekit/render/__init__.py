"""Pictures and videos that show the results."""
