---
__status_options:
  name: "{{ status_group }}"
  health: "{{ true if status_health in ['', none] else status_health }}"
  cloud: "{{ status_cloud }}"
