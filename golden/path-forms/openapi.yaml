# A path's parameters apply to its operations, which may override them. An undeclared one is a string.
# A query in a path is sent and a fragment is not. An OData key doubles its quotes.
# An operation's server may move it to another path, but never to another host.
openapi: 3.0.3
info: {title: Lines, version: "1"}
servers: [{url: "https://plant.example/v1"}]
paths:
  /lines/{line}/bays/{bay}:
    parameters:
      - {name: line, in: path, required: true, schema: {type: integer}}
      - {name: depth, in: query, schema: {type: integer}}
    get:
      operationId: getBay
      responses: &done
        "204": {description: Done}
    delete:
      operationId: clearBay
      parameters:
        - {name: depth, in: query, required: true, schema: {type: string}}
      responses: *done
  /lines?action=stop:
    post:
      operationId: stopLines
      parameters:
        - {name: area, in: query, schema: {type: string}}
      responses: *done
  /lines#restart:
    post: {operationId: restartLines, responses: *done}
  /Logs('{id}'):
    get:
      operationId: getLog
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses: *done
  /status:
    get:
      operationId: getStatus
      servers: [{url: "https://plant.example/admin"}]
      responses: *done
  /archive:
    servers: [{url: "https://archive.example"}]
    get: {operationId: getArchive, responses: *done}
