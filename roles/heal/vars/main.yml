---
__heal_cloud: "{{ lookup('flotilla.openstack.service', {'cloud': heal_cloud}) }}"
