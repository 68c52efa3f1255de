# An OData v2 service for the logs of an integration platform, written for this project in
# the manner of SAP's. Like theirs, it does not mention __next, /Date()/ or __deferred.
swagger: "2.0"
info:
  title: an OData v2 message-log service
  version: "1"
host: integration.example
basePath: /api/v1
schemes: [https]
consumes: [application/json]
produces: [application/json]
securityDefinitions:
  oauth:
    type: oauth2
    flow: application
    tokenUrl: https://login.integration.example/oauth/token
    scopes: {}
  basic: {type: basic}
security:
  - basic: []
  - oauth: []
parameters:
  filter: {name: $filter, in: query, type: string, description: "A condition, such as Status eq 'FAILED'."}
  orderby: {name: $orderby, in: query, type: array, items: {type: string}, description: "Properties to sort by, each perhaps followed by desc."}
  select: {name: $select, in: query, type: array, items: {type: string}, description: The properties to return.}
  top: {name: $top, in: query, type: integer, description: The most entries to return in all.}
  guid: {name: MessageGuid, in: path, required: true, type: string}
responses:
  Error:
    description: What went wrong.
    schema: {$ref: "#/definitions/ErrorResponse"}
paths:
  /MessageLogs:
    get:
      tags: [Logs]
      summary: List message logs, at most 1,000 to a page.
      parameters:
        - $ref: "#/parameters/filter"
        - $ref: "#/parameters/orderby"
        - $ref: "#/parameters/select"
        - $ref: "#/parameters/top"
      responses:
        "200":
          description: The logs.
          schema:
            type: object
            properties:
              d:
                type: object
                properties:
                  results: {type: array, items: {$ref: "#/definitions/example.api.MessageLog"}}
        default: {$ref: "#/responses/Error"}
  /MessageLogs/$count:
    get:
      tags: [Logs]
      summary: Count message logs.
      produces: [text/plain]
      parameters:
        - $ref: "#/parameters/filter"
      responses:
        "200": {description: The number of logs., schema: {type: integer}}
  /MessageLogs('{MessageGuid}'):
    get:
      tags: [Logs]
      summary: Read one message log.
      parameters:
        - $ref: "#/parameters/guid"
      responses:
        "200":
          description: The log.
          schema:
            type: object
            properties:
              d: {$ref: "#/definitions/example.api.MessageLog"}
        default: {$ref: "#/responses/Error"}
  /MessageLogs('{MessageGuid}')/Attachments:
    get:
      tags: [Attachments]
      summary: List the attachments of one message log.
      parameters:
        - $ref: "#/parameters/guid"
      responses:
        "200":
          description: The attachments.
          schema:
            type: object
            properties:
              d:
                type: object
                properties:
                  results: {type: array, items: {$ref: "#/definitions/example.api.Attachment"}}
        default: {$ref: "#/responses/Error"}
  /Attachments('{Id}')/$value:
    get:
      tags: [Attachments]
      summary: Download an attachment.
      produces: [application/octet-stream]
      parameters:
        - {name: Id, in: path, required: true, type: string}
      responses:
        "200": {description: The content., schema: {type: file}}
  /RetryRequests:
    post:
      tags: [Logs]
      summary: Ask for a failed message to be processed again. The service wants a CSRF token.
      parameters:
        - {name: request, in: body, required: true, schema: {$ref: "#/definitions/example.api.RetryRequest"}}
      responses:
        "202": {description: The message is queued.}
        default: {$ref: "#/responses/Error"}
definitions:
  example.api.MessageLog:
    description: MessageLog records one message's way through an integration flow.
    type: object
    properties:
      MessageGuid: {type: string}
      CorrelationId: {type: string}
      IntegrationFlowName: {type: string}
      Status: {type: string, enum: [COMPLETED, PROCESSING, RETRY, FAILED]}
      LogStart: {type: string, format: date-time}
      LogEnd: {type: string, format: date-time}
      PayloadSize: {type: string, format: int64, description: In bytes.}
      Attachments: {type: array, items: {$ref: "#/definitions/example.api.Attachment"}}
  example.api.Attachment:
    description: Attachment is a file that a flow has added to a log.
    type: object
    properties:
      Id: {type: string}
      Name: {type: string}
      ContentType: {type: string}
  example.api.RetryRequest:
    type: object
    required: [MessageGuid]
    properties:
      MessageGuid: {type: string}
      NotBefore: {type: string, format: date-time}
  ErrorResponse:
    type: object
    required: [error]
    properties:
      error:
        type: object
        required: [code, message]
        properties:
          code: {type: string}
          message:
            type: object
            required: [value]
            properties:
              lang: {type: string}
              value: {type: string}
