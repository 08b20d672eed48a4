blueprint:
  name: edgetrack light that ignores pets
  description: >-
    Switches a light on for a person, and off when nobody is left. While the sensor cannot see, the light stays as it
    is. The sensor needs the detector's model.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    person:
      name: Person occupancy
      description: The sensor's "Person occupancy", or the occupancy of a zone whose labels are only `person`.
      selector:
        entity:
          filter:
            domain: binary_sensor
            device_class: occupancy
    light:
      name: Light
      selector:
        target:
          entity:
            domain: light
    delay:
      name: Delay
      description: How long the light stays on after the last person has gone.
      default: 30
      selector:
        number:
          min: 0
          max: 3600
          unit_of_measurement: s

mode: restart
triggers:
  - trigger: state
    entity_id: !input person
    to: "on"
  - trigger: state
    entity_id: !input person
    to: "off"
    for:
      seconds: !input delay
actions:
  - action: "light.turn_{{ trigger.to_state.state }}"
    target: !input light
