---
- name: Start the result
  ansible.builtin.set_fact:
    adopt_result: {}

- name: Check the settings
  ansible.builtin.assert:
    that: "'group' in __adopt_options | flotilla.openstack.given"
    fail_msg: Give adopt_group with adopt_servers, or adopt_stack.
    quiet: true

- name: Adopt, and report however that ends
  block:
    - name: Adopt the servers
      flotilla.openstack.scaling_group_adopt:
      # Not `omit`, which would also remove a `cloud` that the play's module_defaults give.
      module_defaults:
        flotilla.openstack.scaling_group_adopt: "{{ lookup('flotilla.openstack.service', __adopt_options) }}"
      delegate_to: localhost
      become: false
      register: __adopt_call
  always:
    - name: Keep the result
      ansible.builtin.set_fact:
        adopt_result: "{{ __adopt_call | dict2items | rejectattr('key', 'eq', 'invocation') | items2dict }}"

    - name: Show what changed
      ansible.builtin.debug:
        msg: "{{ adopt_result.summary }}"
      when: adopt_result.summary | default([]) | length > 0

    - name: Show what was not carried over
      ansible.builtin.debug:
        msg: "{{ adopt_result.not_carried }}"
      when: adopt_result.not_carried | default([]) | length > 0
