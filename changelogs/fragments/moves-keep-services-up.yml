---
major_changes:
  - Moves keep scaling groups serving. A member that a cold migration, a shelving, a resize or ``stop_blocked``
    interrupts is drained from its pools first, within its group's budget, and is put back once it is up. That also
    holds for an admin of another project. ``moves`` names the ``scaling_group``.
breaking_changes:
  - A move, resize or stop is blocked if the server's scaling group has no room in its budget, whatever
    ``allow_downtime`` says. By default that includes a group of one, and one with only ``max_surge``. Give the group
    ``rolling_update.max_unavailable``, or stop the server by hand before the move.
  - Shelving a stopped server, as for a stopped hard affinity group, needs ``allow_downtime``, because unshelving boots
    it. Add that, or name the servers in ``allow_downtime_for``.
  - No server is shelved while its project is over a quota of Nova's, since some clouds then refuse to unshelve it.
    Raise that quota for the move.
bugfixes:
  - A shelving that outlasts ``timeout`` is seen through, and none is begun if a quota could refuse the unshelve. Both
    used to leave servers shelved.
  - A member that ``stop_blocked`` has stopped is not healed, even with ``stopped_is_unhealthy``.
  - A move that follows a killed run's aborted live migration no longer fails on the ERROR that the abort leaves.
  - Check mode of ``host_maintenance`` shows the plan for the state ``drained`` too.
  - Of two runs that find a killed run's shelved servers, only one takes them over.
