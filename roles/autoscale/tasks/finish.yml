---
- name: Finish
  ansible.builtin.import_role:
    name: flotilla.openstack.lifecycle
    tasks_from: finish.yml

- name: Show the outcome
  ansible.builtin.debug:
    msg: "{{ [autoscale_result.recommendation.reason] + __autoscale_problems }}"
  vars:
    __autoscale_problems: "{{ autoscale_result.recommendation.targets | map(attribute='problem') | select | list }}"
  failed_when: autoscale_require_values | default(false, true) | bool and __autoscale_problems | length > 0
