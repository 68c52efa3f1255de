spec: openapi.yaml
out: ../../generated/splunkhec
