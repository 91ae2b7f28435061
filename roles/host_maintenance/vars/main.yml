---
# The run is kept in Python, in plugins/plugin_utils/_maintenance. Each use of this reads it as it is by then.
__host_maintenance_run: "{{ lookup('flotilla.openstack.maintenance', __host_maintenance_begun.run) }}"
