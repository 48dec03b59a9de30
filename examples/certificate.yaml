heat_template_version: 2021-04-16
description: Real work on this machine. Makes a self-signed certificate in ./tls, with an encrypted key.

parameters:
  host:
    type: string
    default: localhost
    constraints:
      - custom_constraint: dns_name

resources:
  passphrase:
    type: OS::Heat::RandomString

  passphrase_file:
    type: Local::File
    properties:
      path: tls/passphrase
      content: {get_attr: [passphrase, value]}

  certificate:
    type: Local::Command
    depends_on: passphrase_file
    properties:
      directory: tls
      environment: {HOST: {get_param: host}}
      command: |
        openssl req -x509 -newkey rsa:2048 -subj "/CN=$HOST" -passout file:passphrase -keyout key.pem -out cert.pem &&
        openssl x509 -in cert.pem -noout -fingerprint -sha256
      delete_command: [rm, -f, key.pem, cert.pem]

outputs:
  fingerprint:
    value: {get_attr: [certificate, stdout]}
