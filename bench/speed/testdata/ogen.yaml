parser:
  infer_types: true
generator:
  ignore_not_implemented: [all]
  features:
    disable_all: true
    enable: [paths/client]
