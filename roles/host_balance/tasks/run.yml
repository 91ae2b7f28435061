---
- name: Start the result
  ansible.builtin.set_fact:
    host_balance_result: {}

- name: Balance, and report however that ends
  block:
    - name: Balance the hosts
      flotilla.openstack.host_balance:
        hosts: "{{ omit if host_balance_hosts is none or host_balance_hosts | trim == '' else __host_balance_hosts }}"
        exclude: "{{ __host_balance_exclude }}"
        mode: "{{ omit if host_balance_mode in ['', none] else host_balance_mode }}"
        resource: "{{ omit if host_balance_resource in ['', none] else host_balance_resource }}"
        threshold: "{{ omit if host_balance_threshold in ['', none] else host_balance_threshold }}"
        max_moves: "{{ omit if host_balance_max_moves in ['', none] else host_balance_max_moves }}"
        same_zone: "{{ omit if host_balance_same_zone in ['', none] else host_balance_same_zone }}"
        allow_partial: "{{ omit if host_balance_allow_partial in ['', none] else host_balance_allow_partial }}"
        max_parallel: "{{ omit if host_balance_max_parallel in ['', none] else host_balance_max_parallel }}"
        on_timeout: "{{ omit if host_balance_on_timeout in ['', none] else host_balance_on_timeout }}"
        timeout: "{{ omit if host_balance_timeout in ['', none] else host_balance_timeout }}"
      module_defaults:
        group/flotilla.openstack.role_cloud: "{{ __host_balance_cloud }}"
      delegate_to: localhost
      become: false
      register: __host_balance
  always:
    - name: Report
      ansible.builtin.import_tasks: report.yml
      when: __host_balance.hosts is defined
