"""Reading pictures, finding files and writing tables."""
