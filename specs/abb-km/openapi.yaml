# AN ILLUSTRATION, NOT ABB'S API. ABB publishes no description of the Knowledge Manager
# WebAPI. Two facts about it are known: GetAvailability is its health check, and it takes
# 4 concurrent requests by default. Every path, parameter and schema below is invented.
# Swap this file for the vendor's, and move those two facts to sturdy.yaml.
openapi: 3.1.0
info:
  title: a plant historian in the manner of ABB Knowledge Manager
  version: "1"
  description: >-
    This is an illustration. Only GetAvailability and the default of 4 concurrent
    requests are known of the real WebAPI; the rest is to be swapped for the vendor's file.
servers:
  - url: https://km.plant.example/api
x-sturdy-connection:
  MaxConcurrentRequests: 4
security:
  - basic: []
  - bearer: []
paths:
  /availability:
    get:
      operationId: getAvailability
      tags: [System]
      summary: Tell whether the historian can answer queries.
      x-sturdy-health-check: true
      responses:
        "200":
          description: The historian's state.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Availability"}
        default: {$ref: "#/components/responses/Problem"}
  /tags:
    get:
      operationId: listTags
      tags: [Tags]
      summary: List the tags in the order of their IDs.
      x-sturdy-paging: {style: cursor, param: cursor, next: nextCursor}
      parameters:
        - {name: area, in: query, description: Only the tags of this plant area., schema: {type: string}}
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page of tags.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/TagPage"}
        default: {$ref: "#/components/responses/Problem"}
  /tags/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getTag
      tags: [Tags]
      summary: Read one tag.
      responses:
        "200": {$ref: "#/components/responses/Tag"}
        default: {$ref: "#/components/responses/Problem"}
    patch:
      operationId: updateTag
      tags: [Tags]
      summary: Change a tag's unit or note.
      requestBody:
        required: true
        content:
          application/merge-patch+json:
            schema: {$ref: "#/components/schemas/TagPatch"}
      responses:
        "200": {$ref: "#/components/responses/Tag"}
        default: {$ref: "#/components/responses/Problem"}
  /tags/{tag}/samples:
    get:
      operationId: listSamples
      tags: [History]
      summary: Read a tag's history, oldest first.
      x-sturdy-paging: {style: cursor, param: cursor, next: nextCursor}
      parameters:
        - {name: tag, in: path, required: true, schema: {type: string}}
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page of samples.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/SamplePage"}
        default: {$ref: "#/components/responses/Problem"}
  /events:
    get:
      operationId: listEvents
      tags: [History]
      summary: Read alarms and operator notes, oldest first.
      x-sturdy-paging: {style: cursor, param: cursor, next: nextCursor}
      parameters:
        - $ref: "#/components/parameters/from"
        - $ref: "#/components/parameters/to"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: One page of events.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/EventPage"}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    basic: {type: http, scheme: basic}
    bearer: {type: http, scheme: bearer}
  parameters:
    from: {name: from, in: query, description: "The start of the range, which is part of it.", schema: {type: string, format: date-time}}
    to: {name: to, in: query, description: "The end of the range, which is not part of it.", schema: {type: string, format: date-time}}
    cursor: {name: cursor, in: query, description: The nextCursor of the page before., schema: {type: string}}
    limit: {name: limit, in: query, description: The most items on a page., schema: {type: integer, default: 1000}}
  responses:
    Tag:
      description: The tag.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Tag"}
    Problem:
      description: What went wrong.
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
  schemas:
    Availability:
      type: object
      required: [available]
      properties:
        available: {type: boolean}
        serverTime: {type: string, format: date-time}
    Tag:
      description: Tag is one measured signal.
      type: object
      required: [id]
      properties:
        id: {type: string, readOnly: true}
        area: {type: string}
        unit: {type: string}
        note: {type: [string, "null"]}
    TagPatch:
      description: TagPatch holds the members to change. A null note removes it.
      type: object
      properties:
        unit: {type: string}
        note: {type: [string, "null"]}
    Quality:
      description: Quality says how far a sample can be trusted.
      type: string
      enum: [good, uncertain, bad]
    Sample:
      description: Sample is a tag's value at one time.
      type: object
      required: [time, value, quality]
      properties:
        time: {type: string, format: date-time}
        value: {type: [number, "null"], description: Null if the instrument gave no reading.}
        quality: {$ref: "#/components/schemas/Quality"}
    Event:
      oneOf:
        - $ref: "#/components/schemas/Alarm"
        - $ref: "#/components/schemas/OperatorNote"
      discriminator:
        propertyName: kind
        mapping:
          alarm: "#/components/schemas/Alarm"
          note: "#/components/schemas/OperatorNote"
    EventHead:
      description: EventHead is what every event has.
      type: object
      required: [id, kind, time]
      properties:
        id: {type: integer, format: int64}
        kind: {type: string}
        time: {type: string, format: date-time}
    Alarm:
      description: Alarm is a tag's crossing of a limit.
      allOf:
        - $ref: "#/components/schemas/EventHead"
        - required: [tag, limit]
          properties:
            tag: {type: string}
            limit: {type: number}
    OperatorNote:
      description: OperatorNote is an entry in the shift log.
      allOf:
        - $ref: "#/components/schemas/EventHead"
        - required: [text]
          properties:
            text: {type: string}
    TagPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Tag"}}
        nextCursor: {type: string, description: Absent on the last page.}
    SamplePage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Sample"}}
        nextCursor: {type: string, description: Absent on the last page.}
    EventPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Event"}}
        nextCursor: {type: string, description: Absent on the last page.}
    Problem:
      description: Problem is the body of an error, after RFC 9457.
      type: object
      required: [title]
      properties:
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
