"""From objects to zones, lines and occupancy."""
