---
- name: Prepare the member for its roles
  vars:
    __lifecycle_mine: "{{ __lifecycle_hooks[inventory_hostname] }}"
  block:
    - name: Forget the facts of the member's former server
      ansible.builtin.meta: clear_facts

    - name: Wait for SSH and cloud-init
      flotilla.openstack.login:
        new_server: "{{ __lifecycle_mine.member.id if __lifecycle_mine.kind == 'added' else '' }}"
        cloud: "{{ __lifecycle_cloud }}"
        timeout: "{{ __lifecycle_mine.connect_timeout }}"
        cloud_init_timeout: "{{ __lifecycle_mine.cloud_init_timeout }}"
        journal: "{{ __lifecycle_mine.journal }}"
        has_served: "{{ __lifecycle_mine.member.has_served | default(true) }}"
      # The action keeps its own times. This ends a command that hangs on the member.
      timeout: "{{ 2 * __lifecycle_mine.connect_timeout + __lifecycle_mine.cloud_init_timeout + 120 }}"
      register: __lifecycle_login
      ignore_errors: "{{ __lifecycle_mine.may_be_unreachable }}"
