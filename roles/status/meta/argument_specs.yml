---
argument_specs:
  main:
    short_description: Show the scaling groups, and write a report
    description:
      - Shows each group's size, members, owed work and recent history, and marks what needs attention.
      - It needs only the reader role, and changes nothing in the cloud.
      - Booleans may be given as text.
    author: The flotilla.openstack contributors
    options:
      status_group:
        description: The one group to show. By default, all of the project's.
        type: str
        default: ""
      status_health:
        description:
          - Runs each group's health check from the controller. Otherwise Nova's status is shown in its place.
          - Turn it off where the controller cannot reach the members.
        type: raw
        default: true
      status_report:
        description:
          - Where on the controller to write the HTML page. A relative path starts at the working directory.
          - With empty text, none is written.
        type: str
        default: fleet-status.html
      status_cloud:
        description: >-
          The cloud to use. Without it C(scaled_service_cloud) decides, then C(module_defaults), then the environment.
        type: raw
        default: ""
