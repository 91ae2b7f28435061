---
# Sets AWX up for flotilla.openstack: see docs/tenants/awx.md. It needs the collection awx.awx, and CONTROLLER_HOST with
# CONTROLLER_USERNAME and CONTROLLER_PASSWORD in the environment.
- name: Configure AWX
  hosts: localhost
  gather_facts: false
  vars_files:
    - vars/settings.yml
    - vars/secrets.yml
    - vars/surveys.yml
    - vars/templates.yml
  vars:
    awx_job_credentials: >-
      {{ ([awx_admin_credential] if item.admin is defined else [awx_credential, awx_machine_credential] | select | list)
         + [awx_vault_credential, 'Flotilla secrets' if awx_secrets else ''] | select | list }}
    awx_job_playbook: "{{ [awx_playbook_folder, item.playbook ~ '.yml'] | path_join }}"
    awx_job_survey:
      name: "{{ item.name }}"
      description: ""
      spec: "{{ awx_surveys[item.survey | default(item.playbook)] }}"
    awx_stages: [{name: plan, job_type: check}, {name: apply, job_type: run}]
    awx_usable_templates: >-
      {{ awx_templates if awx_admin_credential else awx_templates | rejectattr('admin', 'defined') }}
    awx_usable_workflows: >-
      {{ awx_workflows if awx_admin_credential else awx_workflows | rejectattr('admin', 'defined') }}
  tasks:
    - name: Check the settings
      ansible.builtin.assert:
        that: lookup('ansible.builtin.vars', item, default='') | length > 0
        fail_msg: Set {{ item }} with --extra-vars.
        quiet: true
      loop: [awx_project_url, awx_credential, awx_execution_environment]

    # A job publishes its results under that name, and in a workflow they would replace the description.
    - name: Check that the description is not among the jobs' variables
      ansible.builtin.assert:
        that: awx_job_vars.scaled_services is undefined
        fail_msg: Move scaled_services from awx_job_vars to the project's group_vars/all.yml.
        quiet: true

    - name: Add the project
      awx.awx.project:
        name: Flotilla
        organization: "{{ awx_organization }}"
        scm_type: git
        scm_url: "{{ awx_project_url }}"
        scm_branch: "{{ awx_project_branch }}"
        credential: "{{ awx_scm_credential | default(omit) }}"
        default_environment: "{{ awx_execution_environment }}"
        wait: true

    # The playbooks run on the implicit localhost, and add the members that they need.
    - name: Add an empty inventory for the jobs, and one of members for your own playbooks
      awx.awx.inventory:
        name: "{{ item }}"
        organization: "{{ awx_organization }}"
      loop: [Flotilla jobs, Flotilla members]

    - name: Fill the inventory of members from the cloud
      awx.awx.inventory_source:
        name: Scaling groups
        organization: "{{ awx_organization }}"
        inventory: Flotilla members
        source: scm
        source_project: Flotilla
        source_path: "{{ awx_inventory_file }}"
        credential: "{{ awx_credential }}"
        execution_environment: "{{ awx_execution_environment }}"
        overwrite: true
        overwrite_vars: true
        update_on_launch: true

    - name: Keep the secrets of awx_job_vars in a credential
      when: awx_secrets | length > 0
      block:
        - name: Add its type
          awx.awx.credential_type:
            name: Flotilla secrets
            kind: cloud
            inputs:
              fields: [{id: secrets, label: Secrets as JSON, type: string, secret: true}]
            injectors:
              env: {FLOTILLA_SECRETS: "{{ '{{ secrets }}' }}"}

        - name: Add the credential
          awx.awx.credential:
            name: Flotilla secrets
            organization: "{{ awx_organization }}"
            credential_type: Flotilla secrets
            inputs: {secrets: "{{ awx_secrets | to_json }}"}
          no_log: true

    - name: Add the job templates
      awx.awx.job_template:
        name: "{{ item.name }}"
        organization: "{{ awx_organization }}"
        project: Flotilla
        inventory: Flotilla jobs
        playbook: "{{ awx_job_playbook }}"
        credentials: "{{ awx_job_credentials }}"
        extra_vars: "{{ awx_shown_vars | combine(item.vars | default({})) }}"
        job_type: run
        ask_job_type_on_launch: true
        diff_mode: true
        # Runs on one group take turns by themselves, and other groups need not wait for them.
        allow_simultaneous: "{{ item.admin is not defined }}"
        survey_enabled: true
        survey_spec: "{{ awx_job_survey }}"
      loop: "{{ awx_usable_templates }}"

    - name: Add the workflows' steps, which take their answers from the workflow
      awx.awx.job_template:
        name: "{{ item.name }} ({{ awx_step[1].name }})"
        organization: "{{ awx_organization }}"
        project: Flotilla
        inventory: Flotilla jobs
        playbook: "{{ awx_job_playbook }}"
        credentials: "{{ awx_job_credentials }}"
        extra_vars: >-
          {{ awx_shown_vars | combine(awx_approved.get(item.playbook, {}) if awx_step[1].name == 'apply' else {}) }}
        job_type: "{{ awx_step[1].job_type }}"
        diff_mode: true
      vars:
        item: "{{ awx_step[0] }}"
      loop: "{{ awx_usable_workflows | product(awx_stages) | list }}"
      loop_control:
        loop_var: awx_step

    - name: Add the workflows
      awx.awx.workflow_job_template:
        name: "{{ item.name }}"
        organization: "{{ awx_organization }}"
        survey_enabled: true
        survey_spec: "{{ awx_job_survey }}"
      loop: "{{ awx_usable_workflows }}"

    # From the last node to the first, since each names the next.
    - name: Add the nodes that apply
      awx.awx.workflow_job_template_node:
        identifier: apply
        workflow_job_template: "{{ item.name }}"
        organization: "{{ awx_organization }}"
        unified_job_template: "{{ item.name }} (apply)"
      loop: "{{ awx_usable_workflows }}"

    - name: Add the nodes that wait for approval
      awx.awx.workflow_job_template_node:
        identifier: approve
        workflow_job_template: "{{ item.name }}"
        organization: "{{ awx_organization }}"
        approval_node:
          name: "{{ item.name }} (approve)"
          description: Read the plan job's output first. The apply job plans again, from the cloud as it is then.
          timeout: 3600
        success_nodes: [apply]
      loop: "{{ awx_usable_workflows }}"

    - name: Add the nodes that plan
      awx.awx.workflow_job_template_node:
        identifier: plan
        workflow_job_template: "{{ item.name }}"
        organization: "{{ awx_organization }}"
        unified_job_template: "{{ item.name }} (plan)"
        success_nodes: [approve]
      loop: "{{ awx_usable_workflows }}"

    - name: Add the schedules
      awx.awx.schedule:
        name: "{{ item.name }} ({{ awx_scheduled_group }})"
        organization: "{{ awx_organization }}"
        unified_job_template: "{{ item.template }}"
        rrule: DTSTART;TZID={{ awx_time_zone }}:20260105T{{ item.start }}00 RRULE:{{ item.rule }}
        enabled: "{{ item.enabled | default(true) }}"
        extra_data: "{{ item.answers }}"
      loop: "{{ awx_schedules if awx_scheduled_group else [] }}"
