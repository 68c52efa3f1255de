# Every collectionFormat, in every place that has one. With none given, a list is csv.
swagger: "2.0"
info: {title: Filters, version: "1"}
paths:
  /filters/{csv}/{pipes}:
    post:
      operationId: filter
      consumes: [application/x-www-form-urlencoded]
      parameters:
        - {name: csv, in: path, required: true, <<: &list {type: array, items: {type: integer}}}
        - {name: pipes, in: path, required: true, <<: *list, collectionFormat: pipes}
        - {name: plain, in: query, <<: *list}
        - {name: commas, in: query, <<: *list, collectionFormat: csv}
        - {name: spaces, in: query, <<: *list, collectionFormat: ssv}
        - {name: tabs, in: query, <<: *list, collectionFormat: tsv}
        - {name: bars, in: query, <<: *list, collectionFormat: pipes}
        - {name: each, in: query, <<: *list, collectionFormat: multi}
        - {name: X-Plain, in: header, <<: *list}
        - {name: X-Spaces, in: header, <<: *list, collectionFormat: ssv}
        - {name: X-Tabs, in: header, <<: *list, collectionFormat: tsv}
        - {name: plain, in: formData, <<: *list}
        - {name: bars, in: formData, <<: *list, collectionFormat: pipes}
        - {name: each, in: formData, <<: *list, collectionFormat: multi}
      responses:
        "204": {description: Filtered}
