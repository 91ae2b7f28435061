---
- name: Delete the launch configuration unless another group uses it
  delegate_to: localhost
  become: false
  block:
    - name: Find the groups that use the launch configuration
      flotilla.openstack.launch_config_info:
        name: "{{ __scaled_service_config_name }}"
      module_defaults:
        group/flotilla.openstack.role_cloud: "{{ {'cloud': scaled_service_cloud} | flotilla.openstack.given }}"
      register: __scaled_service_found

    # In check mode the group itself is still among them, and the module would refuse.
    - name: Delete the launch configuration
      flotilla.openstack.launch_config:
        name: "{{ __scaled_service_config_name }}"
        state: absent
      module_defaults:
        group/flotilla.openstack.role_cloud: "{{ {'cloud': scaled_service_cloud} | flotilla.openstack.given }}"
      when: __scaled_service_found.launch_configs | map(attribute='used_by') | flatten | length == 0
