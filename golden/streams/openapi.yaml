# NDJSON and server-sent events are iterators, and a download is a reader.
# An upload is a reader, and an NDJSON request a slice.
openapi: 3.0.3
info: {title: Trends, version: "1"}
paths:
  /samples:
    get:
      operationId: exportSamples
      responses:
        "200":
          description: One sample a line
          content: &lines
            application/x-ndjson:
              schema: {$ref: "#/components/schemas/Sample"}
    post:
      operationId: importSamples
      requestBody: {required: true, content: *lines}
      responses: &done
        "204": {description: Stored}
  /live:
    get:
      operationId: watchSamples
      responses:
        "200":
          description: Samples as they come
          content:
            text/event-stream:
              schema: {$ref: "#/components/schemas/Sample"}
  /backup:
    get:
      operationId: downloadBackup
      responses:
        "200":
          description: The archive
          content: &archive
            application/zip:
              schema: {type: string, format: binary}
    put:
      operationId: uploadBackup
      requestBody: {required: true, content: *archive}
      responses: *done
components:
  schemas:
    Sample: {required: [value], properties: {value: {type: number}}}
