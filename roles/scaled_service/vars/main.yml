---
__scaled_service_state: "{{ scaled_service_state | default('present', true) | trim | lower }}"
__scaled_service_connection: >-
  {{ {'cloud': scaled_service_cloud, 'timeout': scaled_service_timeout} | flotilla.openstack.given }}
__scaled_service_recipe: >-
  {{ scaled_service_launch_config | flotilla.openstack.given | combine(
       {'image': scaled_service_image, 'flavor': scaled_service_flavor, 'network': scaled_service_network,
        'key_name': scaled_service_key_name} | flotilla.openstack.given) }}
__scaled_service_config_name: >-
  {{ scaled_service_launch_config_name or scaled_service_launch_config.name | default(scaled_service_name) }}
__scaled_service_config: >-
  {{ __scaled_service_config_name if __scaled_service_recipe else scaled_service_launch_config_name }}
__scaled_service_floating_ip: >-
  {{ (scaled_service_floating_ip or {}) | combine({'network': scaled_service_floating_ip_network})
     if scaled_service_floating_ip_network else scaled_service_floating_ip }}
__scaled_service_load_balancers: >-
  {{ [{'pool': scaled_service_pool, 'port': scaled_service_pool_port} | flotilla.openstack.given]
     if scaled_service_pool or scaled_service_pool_port else scaled_service_load_balancers }}
__scaled_service_dns: >-
  {{ (scaled_service_dns or {}) | combine({'zone': scaled_service_dns_zone})
     if scaled_service_dns_zone else scaled_service_dns }}

# Until a version is published, as in check mode, the group is planned with its recipe inline, unless a pin holds it.
__scaled_service_forecast: "{{ not __scaled_service_published.launch_config.stored | default(true) }}"
__scaled_service_unpublished: >-
  {{ __scaled_service_forecast and (scaled_service_launch_config_version | trim | lower == 'latest' or (
       scaled_service_launch_config_version in ['', none]
       and __scaled_service_stored.scaling_groups | selectattr('launch_config_pinned')
           | selectattr('launch_config', 'eq', __scaled_service_config_name) | list | length == 0)) }}
# A deletion publishes nothing, and has to keep the volumes that today's recipe retains.
__scaled_service_gives_inline: >-
  {{ __scaled_service_unpublished or (__scaled_service_state == 'absent' and __scaled_service_recipe | length > 0) }}
__scaled_service_inline: >-
  {{ __scaled_service_recipe | dict2items
     | rejectattr('key', 'in', ['name', 'state', 'keep_versions', 'wait', 'timeout']) | items2dict }}

__scaled_service_options:
  name: "{{ scaled_service_name }}"
  state: "{{ scaled_service_state }}"
  purge: "{{ scaled_service_purge if __scaled_service_state == 'absent' else '' }}"
  launch_config: "{{ '' if __scaled_service_gives_inline else __scaled_service_config }}"
  launch_config_version: "{{ '' if __scaled_service_gives_inline else scaled_service_launch_config_version }}"
  launch_spec: "{{ __scaled_service_inline if __scaled_service_gives_inline else '' }}"
  floating_ip: "{{ __scaled_service_floating_ip }}"
  fixed_ips: "{{ scaled_service_fixed_ips }}"
  power: "{{ scaled_service_power }}"
  dns: "{{ __scaled_service_dns }}"
  desired_capacity: "{{ scaled_service_desired_capacity }}"
  initial_capacity: "{{ scaled_service_initial_capacity }}"
  min_size: "{{ scaled_service_min_size }}"
  max_size: "{{ scaled_service_max_size }}"
  security_group_rules: "{{ scaled_service_security_group_rules }}"
  placement: "{{ scaled_service_placement }}"
  availability_zones: "{{ scaled_service_availability_zones }}"
  fallback: "{{ scaled_service_fallback }}"
  load_balancers: "{{ __scaled_service_load_balancers }}"
  termination_policy: "{{ scaled_service_termination_policy }}"
  rolling_update: "{{ scaled_service_rolling_update }}"
  health_check: "{{ scaled_service_health_check }}"
  autoscale: "{{ scaled_service_autoscale }}"
  heal: "{{ scaled_service_heal }}"
  cloud: "{{ scaled_service_cloud }}"
  timeout: "{{ scaled_service_timeout }}"
