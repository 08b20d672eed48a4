"""MQTT: `publisher` chooses topics, `link` keeps the connection, `outbox` holds what is not yet delivered."""
