---
- name: Delete the launch configuration unless another group uses it
  delegate_to: localhost
  become: false
  block:
    - name: Find the groups that use the launch configuration
      flotilla.openstack.launch_config_info:
        name: "{{ __scaled_service_config_name }}"
        cloud: "{{ scaled_service_cloud | default(omit, true) }}"
      register: __scaled_service_found

    # In check mode the group itself is still among them, and the module would refuse.
    - name: Delete the launch configuration
      flotilla.openstack.launch_config:
        name: "{{ __scaled_service_config_name }}"
        state: absent
        cloud: "{{ scaled_service_cloud | default(omit, true) }}"
      when: __scaled_service_found.launch_configs | map(attribute='used_by') | flatten | length == 0
