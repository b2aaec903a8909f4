"""Running many inputs: scheduling, and the job behind `facekit analyze`."""
