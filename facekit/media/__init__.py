"""Reading pictures, videos and the folders that hold them."""
