spec: description.json
package: api
include: {operations: listAssets}
operations:
  listAssets:
    idempotent: true
    paging: {style: cursor, param: body.cursor, next: nextCursor}
