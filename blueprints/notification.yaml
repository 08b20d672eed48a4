blueprint:
  name: edgetrack notification with a picture
  description: >-
    Sends the best view of a visitor to the Home Assistant app. The sensor needs `mqtt.snapshots = true`, and the
    detector's model for any label but `unknown`.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    sensor_name:
      name: Sensor's name
      description: As in its topics, edgetrack/<name>/.
      selector:
        text:
    camera:
      name: Its Snapshot entity
      selector:
        entity:
          filter:
            domain: camera
            integration: mqtt
    notify:
      name: Notify action
      description: Such as notify.mobile_app_my_phone.
      selector:
        text:
    labels:
      name: Who
      default: [person]
      selector:
        select:
          multiple: true
          options: [person, animal, vehicle, unknown]
    zone:
      name: Zone
      description: Leave it empty for the whole picture.
      default: ""
      selector:
        text:
    quiet:
      name: Quiet time
      description: After a notification, no other is sent for this long.
      default: 60
      selector:
        number:
          min: 0
          max: 3600
          unit_of_measurement: s
    media:
      name: Media folder
      description: Home Assistant's own. It is /media, except in a Core installation. The last 20 pictures are kept.
      default: /media
      selector:
        text:

mode: single
max_exceeded: silent
trigger_variables:
  sensor_name: !input sensor_name
variables:
  camera: !input camera
  wanted: !input labels
  zone: !input zone
  media: !input media
  seen: "{{ trigger.payload_json }}"
  label: "{{ seen.label or 'unknown' }}"
  file: "edgetrack/{{ camera.split('.')[1] }}_{{ (seen.id or 0) % 20 }}.jpg"
triggers:
  - trigger: mqtt
    topic: "edgetrack/{{ sensor_name }}/snapshot/info"
conditions:
  - "{{ seen.reasons != ['command'] and label in wanted and (not zone or zone in seen.zones) }}"
actions:
  # The entity shows only the newest picture, and a phone may fetch it much later.
  - action: camera.snapshot
    target:
      entity_id: !input camera
    data:
      filename: "{{ media }}/{{ file }}"
  - action: !input notify
    data:
      message: "{{ 'Something' if label == 'unknown' else label | capitalize }} seen at {{ zone or sensor_name }}"
      data:
        image: "/media/local/{{ file }}"
        tag: "{{ camera }}-{{ seen.id }}"
  - delay:
      seconds: !input quiet
