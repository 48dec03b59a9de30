# The types of types.yaml as resources of the engine. Their manifests are what the exporters write.
types:
  Deployment:
    resources:
      main:
        type: Kubernetes::Object
        properties:
          manifest: {apiVersion: {$first: [$apiVersion, apps/v1]}, kind: Deployment, metadata: $metadata, spec: $spec}
    defaults: {kind: Deployment}
    attributes: {id: &name {$first: [$metadata.name, $resources.main]}}

  Service:
    resources:
      main:
        type: Kubernetes::Object
        properties:
          manifest: {apiVersion: {$first: [$apiVersion, v1]}, kind: Service, metadata: $metadata, spec: $spec}
    defaults: {kind: Service}
    attributes: {id: *name, cluster_ip: {$first: [$spec.clusterIP, {$pick: [$resources.main.spec, clusterIP]}]}}

  PersistentVolumeClaim:
    resources:
      main:
        type: Kubernetes::Object
        properties:
          manifest:
            {apiVersion: {$first: [$apiVersion, v1]}, kind: PersistentVolumeClaim, metadata: $metadata, spec: $spec}
          # Many clusters bind a claim only for a Pod, and the Pod's Deployment is waited for.
          wait: false
    defaults: {kind: PersistentVolumeClaim}
    attributes: {id: *name}
