---
- name: Check the survey's answer
  hosts: localhost
  gather_facts: false
  tasks:
    # From ansible-core 2.19, an answer that looks like a number arrives as one. So 2.10 would release 2.1.
    - name: Refuse a version that may not be the one that was typed
      ansible.builtin.fail:
        msg: The version arrived as the number {{ release }}. Nothing was changed. Write it as text, as in v2.10.
      when: release is defined and release is number

- name: Keep to what was approved
  ansible.builtin.import_playbook: approval.yml

- name: Run the collection's deploy playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.deploy  # noqa: fqcn
