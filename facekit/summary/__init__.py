"""What a table of video frames says of each track."""
