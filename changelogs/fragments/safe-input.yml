---
minor_changes:
  - Every duration takes seconds or text such as ``90s``, ``5m``, ``12h`` or ``30d``, and every choice is taken in any
    case and with stray spaces.
bugfixes:
  - An image's name that a deactivated image also has means the active one. Ids are taken in capitals too.
  - scaling_group - ``dns`` works in a zone whose name has capitals.
  - scaling_group - a ``time_zone`` such as ``GMT+2`` or ``CEST`` no longer gets the advice to use one that is hours off.
breaking_changes:
  - scaling_group - a schedule's time that YAML reads as a number above 24, such as a bare ``20:00`` or ``0700``, is
    refused, because it could be several times. Write it with a colon and in quotes, as ``"20:00"``.
  - scaling_group - a ``health_check`` with a ``path`` and no ``type`` is now HTTP, where it probed nothing. An option
    that the type has no use for, such as ``path`` with ``tcp``, is refused. Change the ``type``, or drop that option.
