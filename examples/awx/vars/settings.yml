---
# Override these with --extra-vars. awx_project_url, awx_credential and awx_execution_environment have no default.
awx_organization: Default
awx_project_branch: main
# For a project made from examples/awx/project, this is openstack.flotilla.yml.
awx_inventory_file: examples/awx/project/openstack.flotilla.yml
# An OpenStack credential with the admin role. Without it, the maintenance templates are left out.
awx_admin_credential: ""
# The scaling group that the schedules heal and scale. Without it, no schedule is made.
awx_scheduled_group: ""
# Whether the schedule that evaluates that group's `autoscale` is enabled.
awx_autoscale: false
awx_time_zone: UTC
# Variables for every job, such as hooks and the settings that a survey cannot hold.
awx_job_vars: {}
