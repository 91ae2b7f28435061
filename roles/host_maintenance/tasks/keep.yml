---
# Also before each of the user's tasks files: after a host that is unreachable, Ansible skips `always`.
- name: Keep the result
  ansible.builtin.set_fact:
    host_maintenance_result: >-
      {{ __host_maintenance_run.result if 'run' in __host_maintenance_begun
         else __host_maintenance_begun.result | default({}) }}
