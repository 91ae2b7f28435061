---
- name: Forecast, and show it however it ends
  block:
    - name: Plan every batch
      flotilla.openstack.maintain:
        step: forecast
      delegate_to: localhost
      become: false
  always:
    - name: Show the forecast
      ansible.builtin.debug:
        msg: "{{ __host_maintenance_run.report }}"
      when: __host_maintenance_run.report | length > 0
