---
breaking_changes:
  - A login whose ``project_name`` and ``project_id`` are of different projects is refused. It used to work in the
    project of the id, even one left in ``OS_PROJECT_ID``. Remove or correct the one that is wrong.
  - A task with an ``auth_url`` of its own takes no secret, endpoint or TLS setting from a default cloud that has
    another Keystone. Give the whole login in the task.
