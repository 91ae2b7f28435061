---
- name: Keep to what was approved
  ansible.builtin.import_playbook: approval.yml

- name: Run the collection's rollout playbook
  # Older releases of AWX know a playbook only by the short keyword.
  import_playbook: flotilla.openstack.rollout  # noqa: fqcn
