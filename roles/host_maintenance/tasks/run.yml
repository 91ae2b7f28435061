---
- name: Maintain the hosts, and keep the result however it ends
  block:
    - name: Check the settings
      flotilla.openstack.maintain:
        step: begin
      register: __host_maintenance_begun

    - name: Check that the hosts exist, and audit the policies
      flotilla.openstack.maintain:
        step: audit_before
      delegate_to: localhost
      become: false

    - name: Keep the result so far
      ansible.builtin.import_tasks: keep.yml

    - name: Find the hosts that need no maintenance
      ansible.builtin.include_tasks: skip_if.yml
      loop: "{{ __host_maintenance_run.to_ask }}"
      loop_control:
        loop_var: host_maintenance_host

    - name: Forecast the run
      ansible.builtin.include_tasks: forecast.yml
      when: __host_maintenance_run.forecasts

    - name: Enable the hosts that an earlier run has finished
      ansible.builtin.include_tasks: enable.yml
      when: __host_maintenance_run.to_enable | length > 0

    - name: Work through the hosts
      ansible.builtin.include_tasks: batch.yml
      loop: "{{ __host_maintenance_run.batches }}"
      loop_control:
        loop_var: __host_maintenance_batch

    - name: Put the servers back
      ansible.builtin.include_tasks: restore.yml
      when: __host_maintenance_run.restores

    - name: Say which hosts were blocked
      ansible.builtin.debug:
        msg: "Blocked, and so left out: {{ __host_maintenance_run.result.failed | join(', ') }}"
      when: __host_maintenance_run.result.failed | length > 0

    - name: Audit the policies again
      flotilla.openstack.maintain:
        step: audit_after
      delegate_to: localhost
      become: false

    - name: Show the audit
      ansible.builtin.debug:
        msg: "{{ __host_maintenance_run.report }}"

    - name: Verify that every policy that held still does
      flotilla.openstack.maintain:
        step: verify
  always:
    - name: Keep the result
      ansible.builtin.import_tasks: keep.yml
