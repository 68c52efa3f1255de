openapi: 3.0.3
info: {title: Tags, version: "1"}
components:
  schemas:
    Tag: {$ref: tags.yaml}
