---
argument_specs:
  main:
    short_description: Show the scaling groups, and write a report
    description:
      - Shows how many members serve, who is at work on each group and what to run next, and then the details.
      - It needs only the reader role, and changes nothing in the cloud.
      - Booleans may be given as text.
    author: The flotilla.openstack contributors
    options:
      status_group:
        description: The one group to show. By default, all of the project's. The role fails if there is none such.
        type: str
        default: ""
      status_health:
        description:
          - Runs each group's health check from the controller. Otherwise only Nova and the pools' monitors tell.
          - Turn it off where the controller cannot reach the members.
        type: raw
        default: true
      status_report:
        description:
          - Where on the controller to write the HTML page. A relative path starts at the working directory.
          - With empty text, none is written.
        type: str
        default: fleet-status.html
      status_fail_on:
        description:
          - The findings for which the role fails, after it has shown and written everything.
          - Any of V(not_serving), V(drift), V(outdated), V(unfinished) and V(retained), as a list or with commas.
        type: raw
        default: []
      status_cloud:
        description: >-
          The cloud to use. Without it the service's description decides, then C(module_defaults), then the
          environment.
        type: raw
        default: ""
