# SPDX-License-Identifier: GPL-3.0-or-later
"""Nova's fake driver, with what libvirt refuses or leaves behind, and the boot and migration faults."""

import time
import uuid
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from nova import block_device, exception
from nova.compute import power_state
from nova.image import glance
from nova.virt import fake

from ..faults import Faults, hits
from ..layout import Layout
from . import live_faults, shutdowns
from .databases import Databases
from .migrations import COMPLETED, Transfer

_RAISES_AFTER_ROLLBACK = tuple(map(int, version("nova").split(".")[:2])) >= (32, 2)


class Hypervisor(fake.FakeDriver):
    local_gb = 100_000

    def __init__(self, virtapi: Any, layout: Layout, vcpus: int) -> None:
        self.vcpus, self.memory_mb = vcpus, vcpus * 2048
        self._layout = layout
        self._transfers: dict[str, Transfer] = {}
        super().__init__(virtapi)

    def get_nodenames_by_uuid(self, refresh: bool = False) -> dict[str, str]:
        return {self._node_id(): self._host}

    def get_available_resource(self, nodename: str) -> dict[str, Any]:
        return {**super().get_available_resource(nodename), "uuid": self._node_id()}

    def spawn(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        faults = self._wait(instance, lambda faults: faults.boot_seconds)
        image = Databases(self._layout).image_of(instance.uuid) if faults.fail_boot_image else ()
        if hits(faults.fail_boot, instance.display_name) or hits(faults.fail_boot_image, *image):
            raise exception.BuildAbortException(instance_uuid=instance.uuid, reason="injected boot failure")
        if hits(faults.fail_spawn, instance.display_name):
            raise RuntimeError("injected libvirt error: cannot set CPU affinity on process")
        super().spawn(context, instance, *args, **kwargs)

    def default_root_device_name(self, instance: Any, image_meta: Any, root_bdm: Any) -> str:
        """As with libvirt, the names of a server's devices show their bus."""
        return "/dev/vda" if image_meta.properties.get("hw_disk_bus", "virtio") == "virtio" else "/dev/sda"

    def pre_live_migration(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> Any:
        faults = live_faults.current(self._layout, instance.project_id)
        if hits(faults.fail_migrate, instance.display_name) or hits(faults.fail_migrate_to, self._host):
            raise exception.MigrationError(reason="injected migration failure")
        return super().pre_live_migration(context, instance, *args, **kwargs)

    def snapshot(self, context: Any, instance: Any, image_id: str, update_task_state: Any) -> None:
        """The stock driver uploads nothing, which leaves the image `queued` for ever."""
        if hits(live_faults.current(self._layout, instance.project_id).fail_snapshot, instance.display_name):
            raise exception.InternalError("injected snapshot failure")
        self._wait(instance, lambda faults: faults.snapshot_seconds)
        super().snapshot(context, instance, image_id, update_task_state)
        formats = {"disk_format": "raw", "container_format": "bare"}
        # As text it is sent in one piece. After one that comes in chunks, the next request on the connection fails.
        glance.API().update(context, image_id, formats, instance.uuid, purge_props=False)

    def live_migration(
        self, context: Any, instance: Any, dest: str, post: Any, recover: Any, block: bool, migrate_data: Any
    ) -> None:
        transfer = self._transfers[instance.uuid] = Transfer(self._layout, instance, migrate_data.migration)
        try:
            status = transfer.run()
        finally:
            del self._transfers[instance.uuid]
        faults = live_faults.current(self._layout, instance.project_id)
        if hits(faults.lose_migration, instance.display_name):
            raise RuntimeError("injected loss of the connection to libvirt")
        if status != COMPLETED or hits(faults.keep_old_host, instance.display_name):
            recover(context, instance, dest, migrate_data, migration_status=status)
            if status != COMPLETED and _RAISES_AFTER_ROLLBACK:
                time.sleep(faults.error_seconds)  # meanwhile the server shows as it was
                raise RuntimeError("operation aborted: migration out")
            return
        self.instances.pop(instance.uuid, None)  # the stock driver keeps the guest on its source
        post(context, instance, dest, block, migrate_data)

    def live_migration_abort(self, instance: Any) -> None:
        if transfer := self._transfers.get(instance.uuid):
            transfer.abort()

    def live_migration_force_complete(self, instance: Any) -> None:
        if transfer := self._transfers.get(instance.uuid):
            transfer.force()

    def power_off(self, instance: Any, timeout: int = 0, retry_interval: int = 0) -> None:
        """As with libvirt, a guest that the host does not have counts as off."""
        if self._has_power(instance):
            shutdowns.shut_down(self._layout, instance, timeout)
            super().power_off(instance, timeout, retry_interval)

    def destroy(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        if self._has_power(instance):
            shutdowns.note(self._layout, instance, "cut")
        super().destroy(context, instance, *args, **kwargs)

    def pause(self, instance: Any) -> None:
        self.instances[instance.uuid].state = power_state.PAUSED

    def unpause(self, instance: Any) -> None:
        self.instances[instance.uuid].state = power_state.RUNNING

    def migrate_disk_and_power_off(
        self, context: Any, instance: Any, dest: str, flavor: Any, network: Any, devices: Any, *args: Any, **kwargs: Any
    ) -> None:
        """libvirt shrinks no local disk, and says so only here, long after the API has accepted the resize."""
        root_shrinks = flavor.root_gb < instance.flavor.root_gb and instance.image_ref
        ephemeral = block_device.get_bdm_ephemeral_disk_size(devices["ephemerals"]) or instance.flavor.ephemeral_gb
        if root_shrinks or flavor.ephemeral_gb < ephemeral:
            raise exception.InstanceFaultRollback(exception.ResizeError(reason="Unable to resize disk down."))

    def rollback_live_migration_at_source(self, *args: Any) -> None:
        pass

    def post_live_migration_at_destination(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        state = instance.power_state or power_state.RUNNING
        self.instances[instance.uuid] = fake.FakeInstance(instance.name, state, instance.uuid)

    # The stock driver knows an interface only on the host that first plugged it, and not after a move.
    def attach_interface(self, *args: Any) -> None:
        pass

    def detach_interface(self, *args: Any) -> None:
        pass

    def _has_power(self, instance: Any) -> bool:
        return instance.uuid in self.instances and self.instances[instance.uuid].state != power_state.SHUTDOWN

    def _node_id(self) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_DNS, self._host))

    def _wait(self, instance: Any, seconds: Callable[[Faults], float]) -> Faults:
        """Returns the faults in force at the end. They are read throughout, so lowering the time ends the wait."""
        start = time.monotonic()
        while True:
            faults = live_faults.current(self._layout, instance.project_id)
            left = start + seconds(faults) - time.monotonic()
            if left <= 0:
                return faults
            time.sleep(min(left, 0.1))
