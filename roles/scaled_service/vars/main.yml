---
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

# Check mode publishes nothing, so the group is planned with the same recipe inline, unless a pin holds it.
__scaled_service_forecast: "{{ not __scaled_service_published.launch_config.stored | default(true) }}"
__scaled_service_unpublished: >-
  {{ __scaled_service_forecast and (scaled_service_launch_config_version == 'latest' or (
       scaled_service_launch_config_version in ['', none]
       and __scaled_service_stored.scaling_groups | selectattr('launch_config_pinned')
           | selectattr('launch_config', 'eq', __scaled_service_config_name) | list | length == 0)) }}
__scaled_service_inline: >-
  {{ __scaled_service_recipe | dict2items
     | rejectattr('key', 'in', ['name', 'state', 'keep_versions', 'wait', 'timeout']) | items2dict }}
