---
# No `when` may stand on this block: the roles' handlers would inherit it.
- name: Run one member's roles
  block:
    - name: Forget the facts of the member's former server
      ansible.builtin.meta: clear_facts

    - name: Wait for SSH
      flotilla.openstack.login:
        new_server: "{{ __lifecycle_mine.member.id if __lifecycle_mine.kind == 'added' else '' }}"
        cloud: "{{ __lifecycle_asked.options.cloud | default('') }}"
        timeout: "{{ __lifecycle_mine.connect_timeout }}"
      register: __lifecycle_login
      ignore_errors: "{{ __lifecycle_mine.may_be_unreachable }}"
      when: __lifecycle_mine.roles | length > 0

    - name: Gather facts
      ansible.builtin.gather_facts:
      when: __lifecycle_login is success and __lifecycle_login is not skipped

    - name: Record that the roles have begun
      ansible.builtin.set_fact:
        __lifecycle_receipts: ["{{ __lifecycle_mine.begun }}"]

    - name: Run the roles
      ansible.builtin.include_role:
        name: "{{ __lifecycle_role }}"
        public: true
      loop: "{{ __lifecycle_mine.roles if __lifecycle_login is success else [] }}"
      loop_control:
        loop_var: __lifecycle_role

    - name: Run the handlers
      ansible.builtin.meta: flush_handlers

    - name: Run the hook file
      ansible.builtin.include_tasks: hook_beside_roles.yml
      loop: "{{ [__lifecycle_mine.file] | select | list }}"
      loop_control:
        loop_var: __lifecycle_file

    - name: Record that the member is done
      ansible.builtin.set_fact:
        __lifecycle_receipts: ["{{ __lifecycle_mine.receipt }}"]
  rescue:
    - name: Leave this member to the next run
      ansible.builtin.meta: noop
