---
- name: Audit the placement, and repair it if the credentials allow
  delegate_to: localhost
  become: false
  block:
    - name: Audit the group's placement
      flotilla.openstack.server_group_compliance_info:
        server_groups: ["{{ heal_result.scaling_group.server_group_id }}"]
      module_defaults:
        group/flotilla.openstack.role_cloud: "{{ __heal_cloud }}"
      register: __heal_audit

    - name: Move the members that break the policy
      flotilla.openstack.server_group_compliance:
        server_groups: ["{{ heal_result.scaling_group.server_group_id }}"]
        timeout: "{{ __heal_timeout.timeout | default(omit) }}"
      module_defaults:
        group/flotilla.openstack.role_cloud: "{{ __heal_cloud }}"
      register: __heal_repair
      when:
        - not __heal_audit.compliant and (heal_restore_placement in ['', none] or heal_restore_placement | bool)
        # Any member might be the one that moves.
        - heal_result.scaling_group.power == 'running'
        - heal_result.scaling_group.members | selectattr('standby') | list | length == 0
      failed_when: __heal_repair is failed and __heal_repair.code | default('') != 'forbidden'

- name: Note the placement
  ansible.builtin.set_fact:
    heal_result: >-
      {{ heal_result | combine({'changed': heal_result.changed or __heal_repair is changed,
                                'compliant': __heal_repair.compliant | default(__heal_audit.compliant),
                                'moves': __heal_repair.moves | default([])}) }}

- name: Say that the policy is still broken
  ansible.builtin.debug:
    msg: "The placement policy of {{ heal_group }} is broken. {{ __heal_repair.msg | default('') }}"
  when: not heal_result.compliant
