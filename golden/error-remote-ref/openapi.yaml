openapi: 3.0.3
info: {title: Tags, version: "1"}
components:
  schemas:
    Tag: {$ref: "http://127.0.0.1:0/tag.yaml"}
