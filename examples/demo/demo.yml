---
# `make demo` runs this on the sandbox. group_vars/all.yml describes the service, and roles/site configures it.
- name: 1. Deploy 2 servers on different hosts behind a load balancer, and run the role `site` on them over SSH
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make the load balancer
      ansible.builtin.command:
        argv: "{{ client_command }}"
        chdir: "{{ checkout }}"
      changed_when: false

- name: Deploy
  ansible.builtin.import_playbook: flotilla.openstack.deploy

- name: 2. Add a third
  hosts: localhost
  gather_facts: false

- name: Scale
  ansible.builtin.import_playbook: flotilla.openstack.scale
  vars: {scale_group: web, scale_adjustment: 1}

- name: 3. Roll to a new image, while a client sends the load balancer 20 requests a second that take 2 s each
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make each request take 2 seconds
      ansible.builtin.copy:
        dest: "{{ faults_file }}"
        content: "{{ {'request_seconds': 2} | to_json }}"
        mode: "0644"

    - name: Start the client
      ansible.builtin.command:
        argv: "{{ client_command + [client_file] }}"
        chdir: "{{ checkout }}"
      async: 1800
      poll: 0
      register: demo_client
      changed_when: false

    - name: Wait for its first request
      ansible.builtin.wait_for:
        path: "{{ client_file }}"

- name: Roll
  ansible.builtin.import_playbook: flotilla.openstack.deploy
  vars: {scaled_service_image: cirros-next}

- name: Stop the client
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Tell it to stop
      ansible.builtin.file:
        path: "{{ client_file }}"
        state: absent

    - name: Wait for its last answers
      ansible.builtin.async_status:
        jid: "{{ demo_client.ansible_job_id }}"
      register: demo_count
      until: demo_count is finished
      retries: 60
      delay: 1
      failed_when: false

    - name: Show its count
      ansible.builtin.debug:
        msg: "{{ demo_count.stdout or demo_count.stderr }}"
      failed_when: demo_count.rc != 0

- name: 4. Make web-2 answer 503, and heal the group
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make web-2 sick
      ansible.builtin.copy:
        dest: "{{ faults_file }}"
        content: "{{ {'sick': hostvars['web-2'].flotilla_member.id} | to_json }}"
        mode: "0644"

- name: Heal
  ansible.builtin.import_playbook: flotilla.openstack.heal
  vars: {heal_group: web}

- name: 5. Drain the host of web-1, without breaking the anti-affinity
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Clear the fault
      ansible.builtin.copy:
        dest: "{{ faults_file }}"
        content: "{{ {} | to_json }}"
        mode: "0644"

    - name: Drain
      ansible.builtin.import_tasks: maintenance.yml

- name: 6. Look at each member, at the address that it has had since step 2
  hosts: web
  gather_facts: false
  tasks:
    - name: Read the page
      ansible.builtin.slurp:
        src: ~/public/index.html
      register: page

    - name: Show it
      ansible.builtin.debug:
        msg: "{{ ansible_host }} {{ page.content | b64decode | trim }}"
      failed_when: >-
        ansible_host != (hostvars.localhost.scale_result.scaling_group.members
                         | items2dict('name', 'floating_ip'))[inventory_hostname]
