---
minor_changes:
  - Every duration takes seconds or text such as ``90s``, ``5m``, ``12h`` or ``30d``, and every choice is taken in any
    case and with stray spaces.
bugfixes:
  - A recipe's metadata may hold ``flotilla:migration``, so that it outlives a replacement. Adoption carries it over.
  - The API versions in clouds.yaml, such as ``block_storage_api_version`` 2 in a vendor's profile, are ignored.
  - scaling_group_autoscale - a growth that the quota cannot hold is halved until it fits, where it was refused whole.
  - The manual advised ``or vector(0)`` in a query, which makes a dead exporter look like no load. Such a query now gets
    a warning that names a safe form.
  - An image's name that a deactivated image also has means the active one. Ids are taken in capitals too.
  - scaling_group - ``dns`` works in a zone whose name has capitals.
  - scaling_group - a ``time_zone`` such as ``GMT+2`` or ``CEST`` no longer gets advice that is hours off.
breaking_changes:
  - scaling_group - ``autoscale`` targets need ``max_size``. A stored group without one follows only its schedules, and
    its other evaluations fail. Give it a ``max_size``.
  - The autoscaler and relative adjustments leave a group's last member. To let it go, run ``scaling_group`` once with
    ``min_size`` set to 0, even if an earlier release was given that.
  - scaling_group - ``desired_capacity`` is refused beside ``autoscale``, and beside a recipe if it would shrink an
    autoscaled group. Write ``initial_capacity`` instead.
  - scaling_group - a schedule's time that YAML reads as a number above 24, such as a bare ``20:00`` or ``0700``, is
    refused, because it could be several times. Write it with a colon and in quotes, as ``"20:00"``.
  - scaling_group - a ``health_check`` with a ``path`` and no ``type`` is now HTTP, where it probed nothing. An option
    that the type has no use for, such as ``path`` with ``tcp``, is refused. Change the ``type``, or drop that option.
