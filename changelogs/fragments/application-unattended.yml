---
minor_changes:
  - The AWX example has a project with a description. Its deployment asks for the application's version, the template
    "Undo a release" goes back, and ``awx_machine_credential`` and ``awx_vault_credential`` reach the jobs.
  - The AWX example's approved deployments and rollouts fail if the project has had another revision since the plan.
  - The timer examples run ``flotilla.openstack.autoscale`` from the project's folder, with no playbook of their own.
breaking_changes:
  - The AWX example's ``configure.yml`` expects the playbooks in the project's root. For an earlier project, or this
    repository, add ``-e awx_playbook_folder=playbooks``, and name the inventory's file in ``awx_inventory_file``.
  - The AWX template "Deploy a service" and its workflow no longer ask for an image or a flavor. Describe the service
    in the project, or launch "Deploy without a description".
