"""From pictures to objects: background, blobs, camera health, tracks, zones and lines."""
