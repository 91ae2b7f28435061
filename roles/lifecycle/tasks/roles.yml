---
# No `when` may stand on this block: the roles' handlers would inherit it.
- name: Run one member's roles
  block:
    - name: Forget the facts of the member's former server
      ansible.builtin.meta: clear_facts

    - name: Wait for SSH and cloud-init
      flotilla.openstack.login:
        new_server: "{{ __lifecycle_mine.member.id if __lifecycle_mine.kind == 'added' else '' }}"
        cloud: "{{ __lifecycle_asked.options.cloud | default('') }}"
        timeout: "{{ __lifecycle_mine.connect_timeout }}"
        cloud_init_timeout: "{{ __lifecycle_mine.cloud_init_timeout }}"
        has_served: "{{ __lifecycle_mine.member.has_served | default(true) }}"
      # The action keeps its own times. This ends a command that hangs on the member.
      timeout: "{{ 2 * __lifecycle_mine.connect_timeout + __lifecycle_mine.cloud_init_timeout + 120 }}"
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
    # cloud-init does not run again, so a server on which it failed is made afresh, as if the roles had.
    - name: Leave this member to the next run
      ansible.builtin.set_fact:
        __lifecycle_receipts: "{{ [__lifecycle_mine.begun] if __lifecycle_login.cloud_init == 'failed' else [] }}"
        __lifecycle_reason:
          receipt: "{{ __lifecycle_mine.receipt }}"
          text: "{{ __lifecycle_login.msg }}"
      when: __lifecycle_login.cloud_init is defined
