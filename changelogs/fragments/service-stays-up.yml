---
major_changes:
  - No step that the collection chooses leaves fewer members serving than ``max_unavailable`` allows, whatever an
    earlier run left behind. See docs/tenants/promises.md.
breaking_changes:
  - The monitors of a group's pools count whatever the type of its ``health_check``, so healing replaces a member that
    only a monitor fails. Before upgrading, mend any monitor that reports ERROR for members that are well.
  - A health check or monitor that no member has ever passed takes nothing down. After upgrading, run
    ``scaling_group_heal`` once while the members are well, so that the record notes the check. That run may write the
    record although it reports no change.
  - Scale-in leaves a group larger, and warns, if too few members would go on serving. Where a playbook relies on the
    size, compare the result's members with it, or name those that are to go with ``state=absent``.
  - >-
    ``scaling_group_member`` with ``state=replaced`` goes within the group's ``max_unavailable``, by surge if that is 0,
    and is refused if too few others serve. To replace all at once, store a ``max_unavailable`` of ``100%``.
  - While a rollout is unfinished, a healed or refilled member keeps the version that it ran. Finish the rollout to give
    it the new one.
  - A rollout stays stopped after the member on which it failed is removed. Give the group another version,
    or try that one again with ``rollout``.
  - A percentage in ``max_unhealthy`` is of the members in service, without those on standby. Give a count to keep the
    former limit.
  - A run that lacks the group's roles or hook for new members replaces no member that serves, also in a group without
    pools. Run it with them, or add ``skip_hooks``.
  - With ``method=auto``, a change of security groups or address pairs goes ``max_unavailable`` at a time, and replaces
    the members by surge if that is 0. Set ``max_unavailable`` to 1 or more to keep the servers.
  - A member to which somebody else's pool entry leads is not removed or replaced by surge. Delete the entry, or list
    its pool in ``load_balancers`` and tag it ``flotilla:GROUP``.
  - A task that is refused for its plan still gives drained healthy members their traffic back, and still starts a
    stopped group if it asks for that. To keep a member out of its pools, put it on standby.
  - >-
    ``scaling_group_autoscale`` runs the group's health check. Let the machine that evaluates reach the members, or each
    evaluation waits for its probes to fail.
  - In a surge's ``plan``, the step ``hand_over_floating_ip`` replaces ``detach_trial_floating_ip`` and the
    ``attach_floating_ip`` after it. Change any test of those names.
  - A member that may still be answering is healed or replaced only within ``max_unavailable``, as when its roles have
    not reported back. Run with the roles or with ``skip_hooks``, or raise ``max_unavailable``.
  - Durations such as ``timeout``, ``cooldown`` and ``pause`` may be at most 366 days. Lower any that is longer.
bugfixes:
  - A monitor's ONLINE counts only once the pool entry is old enough to have failed, whichever run made it. A rerun of
    an interrupted rollout no longer deletes the good server for a bad one. Entries that the group enables get the tag
    ``flotilla_enabled=TIME``.
  - Scale-in takes members that do not serve before those that do, and takes back a stored choice if too few of the
    others can still serve.
  - Every run gives a healthy member that an earlier one left drained its traffic back.
  - The new server of a surge that is given up serves until the old one does again, or else takes over.
  - A member whose removal hook was started counts as down until it is configured again. Runs that do not roll leave it
    alone for 10 minutes.
  - A member that was unhealthy before a live update or a resize no longer causes a rollback.
  - On a change of pools, members join the new one before they are drained from the old.
  - An abort of a canary that is stopped, protected or on standby goes on once that ends.
  - Check mode lists the replacements that follow a refill or a half-done resize.
  - A scale-in that leaves only the canary no longer promotes it.
  - A standby or a removal by name of the last member that serves waits for those that the run is bringing back.
  - A start with a smaller size removes nobody until enough of the members that stay serve.
  - If the old server of a half-done surge fails, any run hands over to the healthy new one.
  - A member that was stopped by hand is disabled in pools without a monitor, and reported.
  - A DNS zone that was deleted only causes a warning.
  - Autoscaling takes unhealthy members for no capacity, and does not shrink a group on its load while it has any.
  - The mark that a move has left on an ACTIVE server no longer holds back rollouts and healing.
  - Removing a member of a stopped group lowers the stored size by one, and removing an adopted server by its name can
    be run twice.
