import cv2
import pytest


@pytest.fixture(scope="session")
def opencv():
    if not hasattr(cv2, "CascadeClassifier"):
        pytest.skip("needs OpenCV 4 as the oracle")
    return cv2.CascadeClassifier
