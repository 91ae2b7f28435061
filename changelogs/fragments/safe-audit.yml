---
breaking_changes:
  - A login whose ``project_name`` and ``project_id`` are of different projects is refused. It used to work in the
    project of the id, even one left in ``OS_PROJECT_ID``. Remove or correct the one that is wrong.
  - A task with an ``auth_url`` of its own takes no secret, endpoint or TLS setting from a default cloud that has
    another Keystone. Give the whole login in the task.
  - A host that is forced down is not evacuated while its compute service still reports, since its guests would run
    twice. Power it off first. An evacuation waits until the service has been silent for 30 s.
  - '``allow_downtime`` no longer lets a paused or suspended server lose its memory. Add ``allow_data_loss``, or name
    the server in ``allow_downtime_for``.'
  - '``server_resize`` restarts one server at a time, and no longer 4. For the old pace, set ``max_parallel: 4``.'
  - The AWX example's deploy survey requires the key pair, since an empty answer replaced the members with ones that
    nobody could log in to. Give ``scaled_service_key_name`` at each launch.
security_fixes:
  - The AWX example keeps the userdata and ``autoscale_prometheus`` of ``awx_job_vars`` in a credential, and no longer
    in variables that every reader of a job can see. Run ``configure.yml`` again, and rotate those secrets.
bugfixes:
  - The AWX workflow "Roll out with approval" no longer rolls out a version that was published after its plan. The role
    ``rollout`` has ``rollout_expected_version`` for that.
