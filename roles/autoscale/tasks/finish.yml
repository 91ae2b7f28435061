---
- name: Finish
  ansible.builtin.import_role:
    name: flotilla.openstack.lifecycle
    tasks_from: finish.yml

- name: Do the rest
  block:
    - name: Show the outcome
      ansible.builtin.debug:
        msg: "{{ [autoscale_result.recommendation.reason] + __autoscale_problems }}"
      vars:
        __autoscale_problems: >-
          {{ autoscale_result.recommendation.targets | map(attribute='problem') | select | list }}
      failed_when: autoscale_require_values | default(false, true) | bool and __autoscale_problems | length > 0
  rescue:
    - name: Fail with a result
      ansible.builtin.include_role:
        name: flotilla.openstack.lifecycle
        tasks_from: failed.yml
      vars:
        lifecycle_result_name: autoscale_result
        lifecycle_code: blocked
