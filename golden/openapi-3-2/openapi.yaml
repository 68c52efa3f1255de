# What OpenAPI 3.2 adds: the QUERY method, further methods, the schema of a stream's items,
# and a parameter that is the whole query string.
openapi: 3.2.0
info: {title: Recipes, version: "1"}
paths:
  /recipes:
    query:
      operationId: searchRecipes
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: array, items: {type: string}}
      responses:
        "200":
          content:
            application/jsonl:
              itemSchema: {type: integer}
    additionalOperations:
      PURGE:
        operationId: purgeRecipes
        parameters:
          - name: filter
            in: querystring
            content:
              application/x-www-form-urlencoded:
                schema:
                  type: object
                  properties:
                    line: {type: integer}
                    owner: {type: string}
        responses:
          "204": {description: Purged}
