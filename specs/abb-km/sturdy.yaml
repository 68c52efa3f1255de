spec: openapi.yaml
out: ../../generated/abbkm
