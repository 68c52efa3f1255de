openapi: 3.0.3
info: {title: Declared content, version: "1"}
paths:
  /rows:
    post:
      operationId: addRow
      responses: {"204": {description: Stored}}
    put:
      operationId: putRow
      responses: {"200": {description: The row, content: {application/json: {schema: {properties: {id: {type: integer}}}}}}}
    get:
      operationId: exportRows
      responses: {"200": {description: Rows, content: {text/csv: {schema: {type: string}}}}}
  /xml:
    get:
      operationId: getXML
      responses: {"200": {description: A row, content: {application/xml: {schema: {properties: {id: {type: integer}}}}}}}
  /text:
    get:
      operationId: getText
      responses: {"200": {description: Text, content: {text/plain: {schema: {type: string}}}}}
  /page:
    get:
      operationId: getPage
      responses: {"200": {description: A page, content: {text/html: {schema: {type: string}}}}}
  /drawing:
    get:
      operationId: getDrawing
      responses: {"200": {description: A drawing, content: {application/pdf: {}}}}
  /file:
    get:
      operationId: getFile
      responses: {"200": {description: Any file, content: {application/octet-stream: {}}}}
  /events:
    get:
      operationId: watch
      responses: {"200": {description: Events, content: {text/event-stream: {schema: {type: string}}}}}
  /archive:
    post:
      operationId: makeArchive
      responses:
        "302": {description: The archive has been made}
    get:
      operationId: getArchive
      responses:
        "302": {description: The archive is at a signed address}
        default: {description: An error, content: {application/json: {schema: {properties: {title: {type: string}}}}}}
