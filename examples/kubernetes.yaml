heat_template_version: 2021-04-16
description: A web server in a namespace of its own, in the cluster of your current kubeconfig context.

parameters:
  namespace:
    type: string
    default: shop
  replicas:
    type: number
    default: 2
  greeting:
    type: string
    default: Hello, world!

resources:
  place:
    type: Kubernetes::Object
    properties:
      manifest:
        apiVersion: v1
        kind: Namespace
        metadata: {name: {get_param: namespace}}

  # It has no name, so a new greeting makes a new ConfigMap, and that rolls the Deployment.
  pages:
    type: Kubernetes::Object
    properties:
      replace_on_change: true
      manifest:
        apiVersion: v1
        kind: ConfigMap
        metadata: {namespace: {get_param: namespace}}
        data: {index.html: {get_param: greeting}}

  web:
    type: Kubernetes::Object
    properties:
      timeout: 300
      manifest:
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web, namespace: {get_param: namespace}}
        spec:
          replicas: {get_param: replicas}
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers:
                - name: web
                  image: nginx:stable
                  volumeMounts: [{name: pages, mountPath: /usr/share/nginx/html}]
              volumes:
                - name: pages
                  configMap: {name: {get_resource: pages}}

  service:
    type: Kubernetes::Object
    properties:
      manifest:
        apiVersion: v1
        kind: Service
        metadata: {name: web, namespace: {get_param: namespace}}
        spec:
          selector: {app: web}
          ports: [{port: 80}]

outputs:
  address:
    value: {get_attr: [service, spec, clusterIP]}
  available:
    value: {get_attr: [web, status, availableReplicas]}
