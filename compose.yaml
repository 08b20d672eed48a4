# An example: name your camera and broker in the file .env, then `docker compose up --detach`. See docs/install.md.
services:
  edgetrack:
    build: .
    restart: unless-stopped
    hostname: porch  # the sensor's name; without it, each new container is a new device
    environment:
      EDGETRACK_CAMERA__SOURCE: ${CAMERA:?set CAMERA in the file .env, to a URL or /dev/video0}
      EDGETRACK_MQTT__HOST: ${MQTT_HOST:-}
      EDGETRACK_MQTT__USERNAME: ${MQTT_USERNAME:-}
      EDGETRACK_MQTT__PASSWORD: ${MQTT_PASSWORD:-}
      # For the set-up page, with `ports` below:
      # EDGETRACK_WEB__ENABLED: "true"
      # EDGETRACK_WEB__HOST: 0.0.0.0
    # ports: ["8765:8765"]
    # For a USB camera, with the number of the host's group `video`:
    # devices: [/dev/video0]
    # group_add: ["44"]
    volumes:
      - state:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  state:
