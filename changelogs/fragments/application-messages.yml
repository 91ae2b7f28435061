---
bugfixes:
  - scaling_group_member - a standby ends even if the task is refused because a lost server cannot be replaced.
  - scaling_group_heal - a member that is left to its grace period is named in a warning.
  - scaling_group - a failed resize names the removal hook, if the group has nothing that undoes it.
  - scaling roles - a refusal no longer says that nothing was changed after an earlier batch or tier has changed.
  - scaling_group_member - the end of a standby gives no traffic to a version that was undone or rolled back meanwhile.
  - scaling roles - a surge that is given up no longer runs the roles on the old server while its pool uses it.
  - scaling roles - a run that fails lists the changes that came before the failure.
  - scaling_group_heal - a sick member that alone has an unfinished rollout's version is healed with the stable one.
