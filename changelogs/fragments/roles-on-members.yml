---
major_changes:
  - >-
    The playbooks ``deploy``, ``scale``, ``rollout``, ``heal`` and ``teardown`` run ``scaled_service_roles`` and
    ``scaled_service_removal_roles`` on the members, as in any play.
minor_changes:
  - The roles know each SSH host key by its server's id. The inventory plugin does so with ``trust_new_servers``.
  - >-
    The roles take ``scaled_service_require_hooks`` and ``scaled_service_skip_hooks``, and hooks get
    ``scaled_service_members``.
  - A scaling role ends with a summary. If it fails, its result has ``msg`` and ``code``.
  - >-
    An imported playbook of the collection finds the ``roles``, ``group_vars`` and hook files beside the one that
    imports it.
  - The sandbox's guests answer SSH, and the fault ``unreachable`` makes one refuse it.
bugfixes:
  - The handlers that a hook notifies run before the hook counts as finished. They were skipped.
  - When one member's hook fails, the rest of its batch is still configured.
  - >-
    Every task of a role uses a ``cloud`` that is given in ``module_defaults`` for
    ``group/flotilla.openstack.openstack``.
  - A play after a scaling role no longer reaches a removed member's address, or a replaced one by its old host key.
  - The role ``heal`` fails if a move fails. It forgives only credentials that may not migrate.
