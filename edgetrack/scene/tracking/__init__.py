"""From blobs to objects: who is who, when a track starts, and when and why it ends."""
