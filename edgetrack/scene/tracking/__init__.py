"""From sightings to tracks that keep their ids."""
