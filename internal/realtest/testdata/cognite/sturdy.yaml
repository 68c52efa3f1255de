spec: spec.json
package: api
include: {operations: listAssets}
