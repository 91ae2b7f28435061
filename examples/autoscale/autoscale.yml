---
# One evaluation of the group that `-e group=NAME` names. Keep it beside your roles/ and group_vars/.
- name: Follow the load
  ansible.builtin.import_playbook: flotilla.openstack.autoscale
  vars:
    autoscale_group: "{{ group }}"
    autoscale_prometheus:
      url: "{{ lookup('ansible.builtin.env', 'PROMETHEUS_URL') }}"
      token: "{{ lookup('ansible.builtin.env', 'PROMETHEUS_TOKEN') }}"
    autoscale_require_values: true
    # Add scaled_service_roles and scaled_service_removal_roles here, unless group_vars/all.yml has them.
