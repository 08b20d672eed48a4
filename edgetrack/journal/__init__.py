"""What the sensor keeps, in one SQLite file: its state, the events that await delivery, and a history of visits."""
