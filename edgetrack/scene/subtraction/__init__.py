"""From a picture to blobs: the background, light, shake and the health of the camera."""
