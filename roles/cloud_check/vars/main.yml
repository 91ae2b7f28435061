---
__cloud_check_options:
  probe: "{{ cloud_check_probe }}"
  cloud: "{{ cloud_check_cloud }}"
