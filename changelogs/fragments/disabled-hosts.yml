---
breaking_changes:
  - host_drain - ``keep_disabled`` is now true by default. A host that was disabled for something else keeps its reason
    in a drain, and stays disabled with a warning after ``state=enabled``. Give the drain and the enabling the same
    ``reason``. To enable a host whatever it was disabled for, as before, set ``keep_disabled=false``.
bugfixes:
  - A run that is killed while it has enabled a disabled host for a moment, to bring shelved servers back, no longer
    loses the host's reason. An admin's next task that moves servers disables the host again with it.
  - host_drain - a host also stays disabled if someone rewords its reason after the drain, or gives it another while its
    servers move or its heartbeat is awaited.
