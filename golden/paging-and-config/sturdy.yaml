spec: openapi.yaml
exclude: {operations: [export]}
error-field: fault
operations:
  search:
    idempotent: true
    paging: {style: cursor, param: body.cursor, next: next}
names:
  GET /Flows('{Name}')/Logs: ListLogs
  LogDto: Log
types:
  LogDto.cost: wire.Decimal
relax:
  Log.Sender: optional
