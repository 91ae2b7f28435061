---
__heal_cloud: "{{ lookup('flotilla.openstack.service', {'cloud': heal_cloud}, group=heal_group) }}"
__heal_timeout: "{{ lookup('flotilla.openstack.service', {'timeout': heal_timeout}, group=heal_group) }}"
