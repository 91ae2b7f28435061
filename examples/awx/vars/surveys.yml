---
# The questions for each playbook. One that is left empty keeps the group's stored setting, or the role's default.
awx_surveys:
  deploy:
    - variable: scaled_service_name
      question_name: Scaling group
      question_description: Empty for every tier.
      type: text
      required: false
    # The project's description passes it on. An answer is an extra variable, so it has no name that a role uses.
    - variable: release
      question_name: Version of the application
      question_description: Such as v2.10, and not a bare number. Leave it empty to keep the one that runs.
      type: text
      required: false

  undo:
    - variable: rollout_group
      question_name: Scaling group
      type: text
      required: true

  # A launch configuration is always described whole, so what its members cannot do without is required.
  undescribed:
    - variable: scaled_service_name
      question_name: Name of the service
      type: text
      required: true
    - variable: scaled_service_image
      question_name: Image
      type: text
      required: true
    - variable: scaled_service_flavor
      question_name: Flavor
      type: text
      required: true
    - variable: scaled_service_network
      question_name: Network
      question_description: Not needed if the project has only one.
      type: text
      required: false
    - variable: scaled_service_key_name
      question_name: Key pair
      type: text
      required: true
    - variable: scaled_service_floating_ip_network
      question_name: External network
      question_description: Gives each member a floating IP from it. Leave it empty to keep the stored settings for
        addresses, which an answer replaces.
      type: text
      required: false
    - variable: scaled_service_pool
      question_name: Pool of a load balancer
      question_description: Leave it empty to keep the stored pools, which an answer replaces.
      type: text
      required: false
    - variable: scaled_service_pool_port
      question_name: The members' port in that pool
      type: integer
      required: false
      min: 1
      max: 65535
    - variable: scaled_service_dns_zone
      question_name: DNS zone
      question_description: Gives each member a name in it. Leave it empty to keep the stored settings for DNS, which
        an answer replaces.
      type: text
      required: false
    - variable: scaled_service_initial_capacity
      question_name: Size at creation
      question_description: Ignored once the group exists.
      type: integer
      required: false
      min: 0
      max: 1000
    - variable: scaled_service_min_size
      question_name: Minimum size
      type: integer
      required: false
      min: 0
      max: 1000
    - variable: scaled_service_max_size
      question_name: Maximum size
      type: integer
      required: false
      min: 0
      max: 1000

  adopt:
    - variable: adopt_group
      question_name: Scaling group
      question_description: It is made if it does not exist. By default it is named as the stack.
      type: text
      required: false
    - variable: adopt_servers
      question_name: Servers
      question_description: Names or ids, one on each line. Give either these or a stack.
      type: textarea
      required: false
    - variable: adopt_stack
      question_name: Heat stack
      question_description: It is left empty, and all that it made stays.
      type: text
      required: false
    - variable: adopt_stack_resource
      question_name: Group in the stack
      question_description: Needed only if the stack has several.
      type: text
      required: false
    - variable: adopt_launch_config
      question_name: Launch configuration
      question_description: Without it, a recipe is worked out from the servers.
      type: text
      required: false
    - variable: adopt_min_size
      question_name: Minimum size
      type: integer
      required: false
      min: 0
      max: 1000
    - variable: adopt_max_size
      question_name: Maximum size
      type: integer
      required: false
      min: 0
      max: 1000
    - variable: adopt_protected
      question_name: Protect the servers from scale-in, rollouts and healing
      question_description: They arrive protected unless this is false.
      type: multiplechoice
      choices: ["true", "false"]
      required: false

  scale:
    - variable: scale_group
      question_name: Scaling group
      type: text
      required: true
    - variable: scale_adjustment
      question_name: Adjustment
      question_description: Negative to shrink.
      type: integer
      required: true
      min: -1000
      max: 1000
    - variable: scale_adjustment_type
      question_name: The adjustment is a
      type: multiplechoice
      required: false
      choices: [change_in_capacity, exact_capacity, percent_change_in_capacity]
      default: change_in_capacity
    - variable: scale_cooldown
      question_name: Cooldown in seconds
      question_description: Later adjustments are skipped for this long.
      type: integer
      required: false
      min: 0
      max: 86400
    - variable: scale_ignore_cooldown
      question_name: Apply it during a cooldown
      type: multiplechoice
      required: false
      choices: ["false", "true"]
      default: "false"
    - variable: scale_request_id
      question_name: Request id
      question_description: A request with the same id is applied only once.
      type: text
      required: false

  # It does not ask for Prometheus's address: whoever may launch it could have the token sent anywhere.
  autoscale:
    - variable: autoscale_group
      question_name: Scaling group
      type: text
      required: true
    - variable: autoscale_values
      question_name: Values in place of the queries
      question_description: 'One for each line, such as "cpu: 85". Leave it empty to ask Prometheus.'
      type: textarea
      required: false
    - variable: autoscale_require_values
      question_name: Fail if a target has no good value
      type: multiplechoice
      required: false
      choices: ["false", "true"]
      default: "true"

  rollout:
    - variable: rollout_group
      question_name: Scaling group
      type: text
      required: true
    - variable: rollout_launch_config_version
      question_name: Version of the launch configuration
      question_description: A number pins the group, and "latest" lifts the pin.
      type: text
      required: false
    - variable: rollout_max_unavailable
      question_name: Members out of service at a time
      question_description: A count, or a percentage such as 25%.
      type: text
      required: false
    - variable: rollout_max_surge
      question_name: Extra servers at a time
      question_description: A count, or a percentage such as 25%.
      type: text
      required: false
    - variable: rollout_canary
      question_name: Stop after this many members
      question_description: A count, or a percentage such as 25%.
      type: text
      required: false
    - variable: rollout_rollback
      question_name: Go back to the stable version if the new one fails
      type: multiplechoice
      choices: ["false", "true"]
      required: false
    - variable: rollout_method
      question_name: Method
      question_description: With "auto", a member is updated live or resized where that will do.
      type: multiplechoice
      choices: [replace, auto]
      required: false
    - variable: rollout_drifted
      question_name: Also bring drifted members back to their recipe
      type: multiplechoice
      choices: ["false", "true"]
      required: false
    - variable: rollout_pause
      question_name: Seconds between batches
      type: integer
      required: false
      min: 0
      max: 86400

  action:
    - variable: rollout_group
      question_name: Scaling group
      type: text
      required: true
    - variable: rollout_action
      question_name: What to do to each member
      question_description: With "cancel" the group's unfinished actions are given up.
      type: multiplechoice
      choices: [configure, reboot, replace, restore, cancel]
      required: true
    - variable: rollout_force
      question_name: Go ahead although another job's roles have not reported back
      question_description: Only once that job has ended.
      type: multiplechoice
      choices: ["false", "true"]
      default: "false"
      required: false
    - variable: rollout_members
      question_name: Members
      question_description: In order, with commas. Or all, which a restore needs written out.
      type: text
      required: false
    - variable: rollout_last
      question_name: Members that go last
      question_description: Such as a primary. With commas.
      type: text
      required: false
    - variable: rollout_roles
      question_name: Roles to run, for "configure" or before a "reboot"
      question_description: Such as one that installs patches. With commas.
      type: text
      required: false
    - variable: rollout_snapshot
      question_name: Set of snapshots, for "restore"
      question_description: An id, or a name for its newest set.
      type: text
      required: false
    - variable: rollout_max_unavailable
      question_name: Members out of service at a time
      question_description: A count, or a percentage. Restore members that replicate with 100%.
      type: text
      required: false
    - variable: rollout_request_id
      question_name: Request id
      question_description: With the same one, a relaunch gives no member a second turn.
      type: text
      required: false

  heal:
    - variable: heal_group
      question_name: Scaling group
      type: text
      required: true
    - variable: heal_max_unhealthy
      question_name: Heal none if more than this many are unhealthy
      question_description: A count, or a percentage such as 25%.
      type: text
      required: false
    - variable: heal_restore_placement
      question_name: Restore the placement policy
      type: multiplechoice
      required: false
      choices: ["false", "true"]
      default: "true"

  standby:
    - variable: standby_group
      question_name: Scaling group
      type: text
      required: true
    - variable: standby_members
      question_name: Members
      question_description: One on each line.
      type: textarea
      required: true
    - variable: standby_enabled
      question_name: On standby
      question_description: With "false" they return to service.
      type: multiplechoice
      required: false
      choices: ["false", "true"]
      default: "true"

  power:
    - variable: power_group
      question_name: Scaling group
      type: text
      required: true
    - variable: power_state
      question_name: The group is to be
      type: multiplechoice
      required: true
      choices: [running, stopped]

  teardown:
    - variable: scaled_service_name
      question_name: Scaling group
      type: text
      required: true
    - variable: scaled_service_purge
      question_name: Also delete retained volumes and addresses
      type: multiplechoice
      required: false
      choices: ["false", "true"]
      default: "false"

  compliance:
    - variable: policy_compliance_server_groups
      question_name: Server groups
      question_description: One on each line. Empty for all.
      type: textarea
      required: false
    - variable: policy_compliance_repair
      question_name: Move servers to mend breaches
      type: multiplechoice
      required: false
      choices: ["false", "true"]
      default: "false"
    - variable: policy_compliance_max_moves
      question_name: Most moves
      type: integer
      required: false
      min: 0
      max: 1000
    - variable: policy_compliance_fail_on
      question_name: Breaches that fail the job
      type: multiplechoice
      required: false
      choices: [hard, any, never]
      default: hard

  cloud_check:
    - variable: cloud_check_probe
      question_name: Also write a record, and remove it
      question_description: That proves that this cloud can hold the state.
      type: multiplechoice
      required: false
      choices: ["false", "true"]
      default: "true"

  status:
    - variable: status_group
      question_name: Scaling group
      question_description: Empty for all.
      type: text
      required: false
    - variable: status_health
      question_name: Run the health checks
      type: multiplechoice
      required: false
      choices: ["false", "true"]
      default: "true"
    - variable: status_fail_on
      question_name: Fail the job on
      question_description: Any of not_serving, drift, outdated, unfinished and retained, with commas. Empty for none.
      type: text
      required: false

  balance:
    - variable: host_balance_hosts
      question_name: Compute hosts
      question_description: One on each line. By default, all.
      type: textarea
      required: false
    - variable: host_balance_mode
      question_name: Spread the load, or pack it onto few hosts
      type: multiplechoice
      required: false
      choices: [pack, spread]
      default: spread
    - variable: host_balance_resource
      question_name: What counts as load
      type: multiplechoice
      required: false
      choices: [memory, vcpu]
      default: memory
    - variable: host_balance_threshold
      question_name: Threshold in percent
      question_description: The gap that a spread accepts (10), or the load that a pack fills to (80).
      type: integer
      required: false
      min: 0
      max: 100
    - variable: host_balance_max_moves
      question_name: The most moves to make
      type: integer
      required: false
      min: 0
      max: 100000
  maintenance:
    - variable: host_maintenance_hosts
      question_name: Compute hosts
      question_description: One on each line.
      type: textarea
      required: true
    - variable: host_maintenance_state
      question_name: The hosts are to be
      question_description: With "maintained" it drains them, runs host_maintenance_tasks and enables them again.
      type: multiplechoice
      required: false
      choices: [drained, enabled, maintained]
      default: drained
    - variable: host_maintenance_reason
      question_name: Reason
      type: text
      required: false
    - variable: host_maintenance_allow_downtime
      question_name: Stop servers that cannot move live
      type: multiplechoice
      required: false
      choices: ["false", "true"]
      default: "false"
    - variable: host_maintenance_allow_downtime_for
      question_name: Or only these servers
      question_description: Names or ids, one on each line.
      type: textarea
      required: false
    - variable: host_maintenance_exclude
      question_name: Servers that stay on their host
      question_description: Names or ids, one on each line.
      type: textarea
      required: false
    - variable: host_maintenance_stop_blocked
      question_name: Stop servers that cannot move, until their host is enabled
      type: multiplechoice
      required: false
      choices: ["false", "true"]
      default: "false"
    - variable: host_maintenance_on_blocked
      question_name: When a host cannot be emptied
      type: multiplechoice
      required: false
      choices: [fail, skip]
      default: fail
    - variable: host_maintenance_on_timeout
      question_name: When a live migration takes too long
      type: multiplechoice
      required: false
      choices: [abort, cold, force_complete, leave]
      default: leave
    - variable: host_maintenance_same_zone
      question_name: Keep each server in its zone
      type: multiplechoice
      required: false
      choices: ["false", "true"]
      default: "false"
    - variable: host_maintenance_restore
      question_name: Put every server back at the end
      type: multiplechoice
      required: false
      choices: ["false", "true"]
      default: "false"
    - variable: host_maintenance_batch_size
      question_name: Hosts at a time, for "maintained"
      type: integer
      required: false
      min: 1
      max: 1000
