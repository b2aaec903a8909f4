"""Viola-Jones cascades: OpenCV's files and its class."""
