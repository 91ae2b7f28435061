---
argument_specs:
  main:
    short_description: Make a scaling group from servers that run, or from a Heat stack
    description:
      - Sets the fact C(adopt_result) to what M(flotilla.openstack.scaling_group_adopt) returns.
      - Numbers and booleans may be given as text, and empty text means that the variable is not set.
    author: The flotilla.openstack contributors
    options:
      adopt_group:
        description: The name of the scaling group. By default that of the stack.
        type: str
      adopt_servers:
        description: The names or ids of the servers, as a list or as text with commas or line breaks.
        type: raw
      adopt_stack:
        description: As O(flotilla.openstack.scaling_group_adopt#module:stack).
        type: raw
      adopt_stack_resource:
        description: As O(flotilla.openstack.scaling_group_adopt#module:stack_resource).
        type: raw
      adopt_launch_config:
        description: As O(flotilla.openstack.scaling_group_adopt#module:launch_config).
        type: raw
      adopt_launch_spec:
        description: As O(flotilla.openstack.scaling_group_adopt#module:launch_spec).
        type: raw
      adopt_min_size:
        description: As O(flotilla.openstack.scaling_group_adopt#module:min_size).
        type: raw
      adopt_max_size:
        description: As O(flotilla.openstack.scaling_group_adopt#module:max_size).
        type: raw
      adopt_protected:
        description: As O(flotilla.openstack.scaling_group_adopt#module:protected).
        type: raw
      adopt_cloud:
        description: >-
          The cloud to use. Without it C(scaled_service_cloud) decides, then C(module_defaults), then the environment.
        type: raw
      adopt_timeout:
        description: How long each single wait may take. By default C(scaled_service_timeout).
        type: raw
