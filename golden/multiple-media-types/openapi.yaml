# Each media type with a different schema gets its own body field or method.
# A media type that only encodes the same schema in another format adds nothing.
openapi: 3.0.3
info: {title: Shift notes, version: "1"}
paths:
  /notes:
    get:
      operationId: listNotes
      responses:
        "200":
          description: The notes
          content:
            application/xml: &notes
              schema: {type: array, items: {$ref: "#/components/schemas/Note"}}
            application/json: *notes
            text/csv: {}
    post:
      operationId: addNote
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Note"}
          text/plain:
            schema: {type: string}
          multipart/form-data:
            schema:
              required: [note, scan]
              properties:
                note: {$ref: "#/components/schemas/Note"}
                scan: {type: string, format: binary}
            encoding:
              scan: {contentType: image/png}
      responses:
        "204": {description: Added}
components:
  schemas:
    Note: {required: [text], properties: {text: {type: string}}}
