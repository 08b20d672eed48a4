"""Where events go: MQTT and Home Assistant, standard output, drawn video."""
