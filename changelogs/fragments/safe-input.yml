---
minor_changes:
  - Every duration takes seconds or text such as ``90s``, ``5m``, ``12h`` or ``30d``, and every choice is taken in any
    case and with stray spaces.
breaking_changes:
  - scaling_group - a ``health_check`` with a ``path`` and no ``type`` is now HTTP, where it probed nothing. An option
    that the type has no use for, such as ``path`` with ``tcp``, is refused. Change the ``type``, or drop that option.
