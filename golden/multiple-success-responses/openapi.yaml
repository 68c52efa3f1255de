# Successes with different schemas give a struct with a field for each. Declared headers are typed.
# A 207 gives its result and an error.
openapi: 3.0.3
info: {title: Reports, version: "1"}
paths:
  /reports:
    post:
      operationId: makeReport
      responses:
        "200":
          description: Ready
          content:
            application/json:
              schema: {type: array, items: {type: number}}
        "202":
          description: Queued
          headers:
            X-Queue-Length: {required: true, schema: {type: integer}}
            Expires: {schema: {type: string, format: date-time}}
          content:
            application/json:
              schema: {required: [job], properties: {job: {type: string}}}
    delete:
      operationId: deleteReports
      responses:
        "207":
          description: The status of each report
          content:
            application/json:
              schema: {type: array, items: {type: integer}}
