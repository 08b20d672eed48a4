"""Background subtraction: from a picture to blobs, and the cues that say whether a blob is an object."""
