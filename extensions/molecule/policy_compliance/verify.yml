---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check that the report shows the mended group
      ansible.builtin.assert:
        that:
          - "'1 server group: 0 in hard breach' in report"
          - "'web-2' in report"
      vars:
        folder: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
        report: "{{ lookup('ansible.builtin.file', folder ~ '/report.html') }}"
