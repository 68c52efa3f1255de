spec: spec.json
package: api
include: {operations: [getVersion, issueListIssues]}
operations:
  getVersion: {health-check: true}
