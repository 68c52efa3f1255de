openapi: 3.0.3
info: {title: Shapes, version: "1"}
paths:
  /tags/{tag}/latest:
    get:
      operationId: getLatest
      parameters: [{name: tag, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: One row, content: {application/json: {schema: {$ref: "#/components/schemas/Sample"}}}}
  /pages:
    get:
      operationId: listPages
      x-sturdy-paging: {style: cursor, param: cursor, next: nextCursor, items: items}
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/Page"}}}}
  /issue-pages:
    get:
      operationId: listIssuePages
      parameters: [{name: cursor, in: query, schema: {type: string}}]
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/IssuePage"}}}}
  /by-offset:
    get:
      operationId: listByOffset
      parameters: [{name: offset, in: query, schema: {type: integer}}]
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/CountedPage"}}}}
  /by-number:
    get:
      operationId: listByNumber
      parameters: [{name: page, in: query, schema: {type: integer}}]
      responses:
        "200": {description: A page, content: {application/json: {schema: {$ref: "#/components/schemas/CountedPage"}}}}
  /lines:
    get:
      operationId: getLines
      responses:
        "200": {description: A row a line, content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/Sample"}}}}
  /bytes:
    get:
      operationId: getBytes
      description: The lines again, for a generator that skips getLines.
      responses:
        "200": {description: A row a line, content: {application/x-ndjson: {schema: {type: string, format: binary}}}}
  /events:
    get:
      operationId: getEvents
      responses:
        "200": {description: A row an event, content: {text/event-stream: {schema: {$ref: "#/components/schemas/Sample"}}}}
  /samples:
    get:
      operationId: getSamples
      responses: {"200": {description: Rows, content: &samples {application/json: {schema: {$ref: "#/components/schemas/Samples"}}}}}
    put:
      operationId: putSamples
      requestBody: {required: true, content: *samples}
      responses: {"204": {description: Stored}}
  /issues:
    get:
      operationId: getIssues
      responses: {"200": {description: Rows, content: &issues {application/json: {schema: {$ref: "#/components/schemas/Issues"}}}}}
    put:
      operationId: putIssues
      requestBody: {required: true, content: *issues}
      responses: {"204": {description: Stored}}
  /assays:
    get:
      operationId: getAssays
      responses: {"200": {description: Rows, content: &assays {application/json: {schema: {$ref: "#/components/schemas/Assays"}}}}}
    put:
      operationId: putAssays
      requestBody: {required: true, content: *assays}
      responses: {"204": {description: Stored}}
  /alarms:
    get:
      operationId: getAlarms
      responses: {"200": {description: Rows, content: &alarms {application/json: {schema: {$ref: "#/components/schemas/Alarms"}}}}}
    put:
      operationId: putAlarms
      requestBody: {required: true, content: *alarms}
      responses: {"204": {description: Stored}}
  /figures:
    get:
      operationId: getFigures
      responses: {"200": {description: Rows, content: &figures {application/json: {schema: {$ref: "#/components/schemas/Figures"}}}}}
    put:
      operationId: putFigures
      requestBody: {required: true, content: *figures}
      responses: {"204": {description: Stored}}
  /settings:
    get:
      operationId: getSettings
      responses: {"200": {description: Rows, content: &settings {application/json: {schema: {$ref: "#/components/schemas/Settings"}}}}}
    put:
      operationId: putSettings
      requestBody: {required: true, content: *settings}
      responses: {"204": {description: Stored}}
  /samples.xml:
    put:
      operationId: putSamplesAsXML
      requestBody:
        required: true
        content: {application/xml: {schema: {type: array, xml: {name: samples, wrapped: true}, items: {$ref: "#/components/schemas/Sample"}}}}
      responses: {"204": {description: Stored}}
  /attachment:
    put:
      operationId: putAttachment
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Attachment"}}}}
      responses: {"204": {description: Stored}}
  /tags:
    delete:
      operationId: deleteTags
      parameters:
        - {name: name, in: query, schema: {type: array, items: {type: string}}}
        - {name: id, in: query, schema: {type: array, items: {type: integer, format: int64}}}
        - {name: X-Names, in: header, schema: {type: array, items: {type: string}}}
        - {name: X-Ids, in: header, schema: {type: array, items: {type: integer, format: int64}}}
      responses: {"204": {description: Deleted}}
  /trend:
    get:
      operationId: getTrend
      responses:
        "200": {description: A form, content: {application/x-www-form-urlencoded: {schema: {$ref: "#/components/schemas/Trend"}}}}
  /notes:
    get:
      operationId: getNotes
      responses:
        "200": {description: A form, content: {application/x-www-form-urlencoded: {schema: {type: object, additionalProperties: {type: string}}}}}
    put:
      operationId: putNotes
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Notes"}}}}
      responses: {"204": {description: Stored}}
components:
  schemas:
    Attachment:
      type: object
      required: [content, name]
      properties:
        content: {type: string, format: byte}
        name: {type: string}
    Notes: {type: object, additionalProperties: {type: string}}
    Trend:
      type: object
      required: [tag, time, value]
      properties:
        tag: {type: string}
        time: {type: array, items: {type: string, format: date-time}}
        value: {type: array, items: {type: number, format: double}}
    Samples: {type: array, items: {$ref: "#/components/schemas/Sample"}}
    Issues: {type: array, items: {$ref: "#/components/schemas/Issue"}}
    Assays: {type: array, items: {type: object, additionalProperties: {type: number, format: double}}}
    Alarms: {type: array, items: {$ref: "#/components/schemas/Alarm"}}
    Figures: {type: array, items: {$ref: "#/components/schemas/Figure"}}
    Settings: {type: array, items: {$ref: "#/components/schemas/Setting"}}
    Page:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Sample"}}
        nextCursor: {type: string}
    IssuePage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Issue"}}
        nextCursor: {type: string}
    CountedPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Sample"}}
        total: {type: integer}
    Sample:
      type: object
      required: [tag, timestamp, value, sequence]
      properties:
        tag: {type: string}
        timestamp: {type: string, format: date-time}
        value: {type: number, format: double}
        good: {type: boolean}
        unit: {type: string}
        sequence: {type: integer, format: int64}
    Issue:
      type: object
      required: [id, title, state, user, labels, created_at, body]
      properties:
        id: {type: integer, format: int64}
        title: {type: string}
        state: {type: string, enum: [open, closed]}
        user: {$ref: "#/components/schemas/User"}
        labels: {type: array, items: {$ref: "#/components/schemas/Label"}}
        created_at: {type: string, format: date-time}
        closed_at: {type: string, format: date-time, nullable: true}
        body: {type: string}
    User:
      type: object
      required: [id, login, url]
      properties:
        id: {type: integer, format: int64}
        login: {type: string}
        url: {type: string}
        received_events_url: {type: string}
        site_admin: {type: boolean}
    Label:
      type: object
      required: [name]
      properties:
        name: {type: string}
        color: {type: string}
        description: {type: string}
    Alarm:
      oneOf: [{$ref: "#/components/schemas/Limit"}, {$ref: "#/components/schemas/Trip"}]
      discriminator:
        propertyName: kind
        mapping: {limit: "#/components/schemas/Limit", trip: "#/components/schemas/Trip"}
    Limit:
      type: object
      required: [kind, tag, threshold]
      properties:
        kind: {type: string}
        tag: {type: string}
        threshold: {type: number, format: double}
    Trip:
      type: object
      required: [kind, breaker, phase]
      properties:
        kind: {type: string}
        breaker: {type: string}
        phase: {type: integer, format: int64}
    Figure:
      oneOf: [{$ref: "#/components/schemas/Circle"}, {$ref: "#/components/schemas/Box"}]
    Circle:
      type: object
      required: [name, radius]
      properties:
        name: {type: string}
        radius: {type: number, format: double}
    Box:
      type: object
      required: [name, width, height]
      properties:
        name: {type: string}
        width: {type: number, format: double}
        height: {type: number, format: double}
    Setting:
      oneOf: [{type: integer, format: int64}, {type: string}]
