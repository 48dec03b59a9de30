# An environment in which each part of the shop is a delay.
resource_registry:
  Demo::App: OS::Heat::Delay
  Demo::Balancer: OS::Heat::Delay
  Demo::Cache: OS::Heat::Delay
  Demo::Database: OS::Heat::Delay
  Demo::Network: OS::Heat::Delay
  Demo::Schedule: OS::Heat::Delay
  Demo::Server: OS::Heat::Delay
  Demo::Volume: OS::Heat::Delay
