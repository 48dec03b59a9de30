heat_template_version: 2021-04-16

description: One web server of the shop.

parameters:
  index: {type: number, default: 0}

resources:
  server:
    type: Demo::Server
    properties:
      min_wait: {yaql: {expression: 2 + 3 * $.data, data: {get_param: index}}}
  app:
    type: Demo::App
    depends_on: server
    properties: {min_wait: 1}

outputs:
  name:
    value: {str_replace: {template: web-N, params: {N: {get_param: index}}}}
