---
# Override these with --extra-vars. awx_project_url, awx_credential and awx_execution_environment have no default.
awx_organization: Default
awx_project_branch: main
# Where the project has these. The defaults suit one that is made from examples/awx/project.
awx_playbook_folder: ""
awx_inventory_file: openstack.flotilla.yml
# A Machine credential, with the user and the key for the members. A group's roles cannot run without it.
awx_machine_credential: ""
# A Vault credential, if the project has encrypted variables.
awx_vault_credential: ""
# An OpenStack credential with the admin role. Without it, the maintenance templates are left out.
awx_admin_credential: ""
# The scaling group that the schedules heal and scale. Without it, no schedule is made.
awx_scheduled_group: ""
# Whether the schedule that evaluates that group's `autoscale` is enabled.
awx_autoscale: false
awx_time_zone: UTC
# Extra variables for every job. They go over the project's description, in every tier.
awx_job_vars: {}
