---
# `playbook` names a file of the project and, unless there is a `survey`, its questions in surveys.yml.
awx_templates:
  - {name: Check the cloud, playbook: cloud_check}
  - {name: Deploy a service, playbook: deploy}
  - {name: Deploy without a description, playbook: deploy, survey: undescribed}
  - {name: Adopt servers, playbook: adopt}
  - {name: Scale a group, playbook: scale}
  - {name: Follow the load, playbook: autoscale}
  - {name: Roll out a version, playbook: rollout}
  - {name: Undo a release, playbook: rollout, survey: undo, vars: {rollout_undo: true}}
  - {name: Run an action, playbook: rollout, survey: action}
  - {name: Heal a group, playbook: heal}
  - {name: Put members on standby, playbook: standby}
  - {name: Stop or start a group, playbook: power}
  # The teardown would delete a launch configuration from awx_job_vars with all its versions.
  - {name: Tear a service down, playbook: teardown, vars: {scaled_service_launch_config: {}}}
  # A job's files are discarded, so these two write no page. What it would show is in the output.
  - {name: Check the policies, playbook: compliance, vars: {policy_compliance_report: ""}}
  - {name: Show the status, playbook: status, vars: {status_report: ""}}
  - {name: Maintain hosts, playbook: maintenance, admin: true}
  - {name: Balance hosts, playbook: balance, admin: true, vars: {host_balance_report: ""}}

# Each runs its playbook in check mode, waits for approval, and then runs it for real.
awx_workflows:
  - {name: Deploy with approval, playbook: deploy}
  - {name: Adopt with approval, playbook: adopt}
  - {name: Roll out with approval, playbook: rollout}
  - {name: Maintain hosts with approval, playbook: maintenance, admin: true}

# What the job that applies takes from the plan's artifact. A version that is published meanwhile was not approved.
awx_approved:
  rollout: {rollout_expected_version: "{{ '{{ rollout.scaling_group.version_id }}' }}"}

awx_schedules:
  - name: Heal every ten minutes
    template: Heal a group
    start: "0000"
    rule: FREQ=MINUTELY;INTERVAL=10
    answers: {heal_group: "{{ awx_scheduled_group }}"}
  # For a group with `autoscale`, in place of the next two. Give the tier `prometheus`.
  - name: Follow the load every two minutes
    template: Follow the load
    start: "0000"
    rule: FREQ=MINUTELY;INTERVAL=2
    enabled: "{{ awx_autoscale | bool }}"
    answers: {autoscale_group: "{{ awx_scheduled_group }}", autoscale_require_values: "true"}
  # Put in your own sizes before you enable these two.
  - name: Grow for the working day
    template: Scale a group
    start: "0700"
    rule: FREQ=WEEKLY;INTERVAL=1;BYDAY=MO,TU,WE,TH,FR
    enabled: false
    answers:
      scale_group: "{{ awx_scheduled_group }}"
      scale_adjustment: 4
      scale_adjustment_type: exact_capacity
      scale_ignore_cooldown: "true"
  - name: Shrink for the night
    template: Scale a group
    start: "1900"
    rule: FREQ=WEEKLY;INTERVAL=1;BYDAY=MO,TU,WE,TH,FR
    enabled: false
    answers:
      scale_group: "{{ awx_scheduled_group }}"
      scale_adjustment: 2
      scale_adjustment_type: exact_capacity
      scale_ignore_cooldown: "true"
  # For a group that nobody needs at night.
  - name: Start for the working day
    template: Stop or start a group
    start: "0700"
    rule: FREQ=WEEKLY;INTERVAL=1;BYDAY=MO,TU,WE,TH,FR
    enabled: false
    answers: {power_group: "{{ awx_scheduled_group }}", power_state: running}
  - name: Stop for the night
    template: Stop or start a group
    start: "1900"
    rule: FREQ=WEEKLY;INTERVAL=1;BYDAY=MO,TU,WE,TH,FR
    enabled: false
    answers: {power_group: "{{ awx_scheduled_group }}", power_state: stopped}
  - name: Audit every night
    template: Check the policies
    start: "0300"
    rule: FREQ=DAILY;INTERVAL=1
    answers: {policy_compliance_repair: "false"}
