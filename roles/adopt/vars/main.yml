---
__adopt_options:
  group: "{{ adopt_group | default(adopt_stack, true) }}"
  servers: "{{ adopt_servers }}"
  stack: "{{ adopt_stack }}"
  stack_resource: "{{ adopt_stack_resource }}"
  launch_config: "{{ adopt_launch_config }}"
  launch_spec: "{{ adopt_launch_spec | default('', true) }}"
  min_size: "{{ adopt_min_size }}"
  max_size: "{{ adopt_max_size }}"
  protected: "{{ adopt_protected }}"
  cloud: "{{ adopt_cloud }}"
  timeout: "{{ adopt_timeout }}"
