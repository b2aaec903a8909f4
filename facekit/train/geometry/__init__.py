"""The multi-task CNN's second branch: landmarks, pose and expression."""
