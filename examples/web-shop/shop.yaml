heat_template_version: 2021-04-16

description: A web shop whose parts only take time, so that it runs with no cloud.

parameters:
  servers: {type: number, default: 2}

resources:
  network:
    type: Demo::Network
    properties: {min_wait: 1}
  volume:
    type: Demo::Volume
    properties: {min_wait: 2}
  password:
    type: OS::Heat::RandomString
  database:
    type: Demo::Database
    depends_on: [network, volume, password]
    properties: {min_wait: 3}
  cache:
    type: Demo::Cache
    depends_on: network
    properties: {min_wait: 2}
  web:
    type: OS::Heat::ResourceGroup
    depends_on: [database, cache]
    properties:
      count: {get_param: servers}
      resource_def:
        type: web.yaml
        properties: {index: "%index%"}
  backups:
    type: Demo::Schedule
    depends_on: database
    properties: {min_wait: 1}
  balancer:
    type: Demo::Balancer
    depends_on: web
    properties: {min_wait: 1.5}

outputs:
  servers:
    description: The names of the web servers.
    value: {get_attr: [web, name]}
  database_url:
    description: It holds the password, so the web page masks it.
    value: {list_join: ["", ["postgresql://shop:", {get_attr: [password, value]}, "@database/shop"]]}
