# The node types kubernetes.nodes.*. Their arguments are the top of a manifest.
title: Kubernetes
common_arguments: [apiVersion, kind, metadata, spec]

types:
  Deployment: {}
  Service: {attributes: [cluster_ip]}
  PersistentVolumeClaim: {}
