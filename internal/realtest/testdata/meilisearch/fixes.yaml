overlay: 1.0.0
info: {title: Fix the errors in Meilisearch's spec, version: "1"}
actions:
  - description: The parameter does not exist.
    target: $.paths['/tasks'].get.parameters[0]
    remove: true
  - description: The reference is misspelt.
    target: $.paths['/tasks'].delete.responses['202'].content['application/json'].schema
    update: {$ref: '#/components/schemas/summarizedTask'}
