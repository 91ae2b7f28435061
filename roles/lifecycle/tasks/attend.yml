---
- name: Keep the options for the later calls
  ansible.builtin.set_fact:
    __lifecycle_later:
      module: "{{ lifecycle_module }}"
      options: "{{ lookup('flotilla.openstack.service', lifecycle_options | combine(lifecycle_later_options)) }}"
  no_log: true  # `cloud` may hold a password

- name: Run the hook files
  ansible.builtin.include_tasks: rounds.yml
  when: not __lifecycle_now.state.roles

- name: Prepare the members' play
  ansible.builtin.include_tasks: inventory.yml
  when: __lifecycle_now.state.roles | length > 0
