"""A robot head of nine joints: its file, its kinematics and its gaze."""

from facekit.head.gaze import CameraFrame, Command, GazeController, GazeState, Observation
from facekit.head.kinematics import Head

__all__ = ["CameraFrame", "Command", "GazeController", "GazeState", "Head", "Observation"]
